package io.walhouse.testkit;

import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** A new certificate authority and a server certificate from it for localhost and 127.0.0.1. */
public record Certificates(Path directory) {
  private static final String PASSWORD = "walhouse";
  private static final String GENERATE =
      """
      key="-newkey rsa:2048 -nodes"
      openssl req -x509 $key -days 30 -subj "/CN=Walhouse test CA" -keyout ca.key -out ca.crt
      openssl req $key -subj /CN=localhost -keyout server.key -out server.csr
      echo subjectAltName=DNS:localhost,IP:127.0.0.1 > server.ext
      openssl x509 -req -in server.csr -days 30 -CA ca.crt -CAkey ca.key -set_serial 1 \
        -extfile server.ext -out server.crt
      openssl pkcs12 -export -in server.crt -inkey server.key -passout "pass:$1" -out server.p12
      chmod 644 server.key
      """;

  public static Certificates generate(Path directory) {
    Shell.run(directory, GENERATE, PASSWORD);
    return new Certificates(directory);
  }

  /** The authority's certificate in PEM, which clients trust. */
  public Path authority() {
    return directory.resolve("ca.crt");
  }

  /** Presents the server certificate and trusts the authority alone. */
  public SSLContext sslContext() {
    return Unchecked.get(
        () -> {
          char[] password = PASSWORD.toCharArray();
          var store = KeyStore.getInstance(directory.resolve("server.p12").toFile(), password);
          try (InputStream pem = Files.newInputStream(authority())) {
            store.setCertificateEntry(
                "ca", CertificateFactory.getInstance("X.509").generateCertificate(pem));
          }
          var keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
          keys.init(store, password);
          var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
          trust.init(store);
          var context = SSLContext.getInstance("TLS");
          context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
          return context;
        });
  }
}
