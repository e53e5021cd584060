package io.walhouse.source.nats;

import io.walhouse.contract.ActionableException;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.Optional;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedTrustManager;
import org.jspecify.annotations.Nullable;

/** Checks the server's certificate and also its host name, which the NATS client does not. */
final class NatsTls extends X509ExtendedTrustManager {
  private final X509ExtendedTrustManager trust;

  private NatsTls(X509ExtendedTrustManager trust) {
    this.trust = trust;
  }

  static SSLContext context(NatsConfig config) {
    try {
      var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init(authorities(config.text(NatsConfig.TLS_CA)));
      SSLContext context = SSLContext.getInstance("TLS");
      TrustManager strict = new NatsTls((X509ExtendedTrustManager) trust.getTrustManagers()[0]);
      context.init(keys(config), new TrustManager[] {strict}, null);
      return context;
    } catch (GeneralSecurityException | IOException e) {
      throw new ActionableException(
          "The TLS files for NATS cannot be used: " + e.getMessage() + ".",
          "Give the authority in PEM, and a keystore in PKCS#12 with its password.",
          e);
    }
  }

  private static @Nullable KeyStore authorities(Optional<String> file)
      throws GeneralSecurityException, IOException {
    if (file.isEmpty()) {
      return null;
    }
    KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
    store.load(null, null);
    try (InputStream pem = Files.newInputStream(Path.of(file.get()))) {
      for (Certificate one : CertificateFactory.getInstance("X.509").generateCertificates(pem)) {
        store.setCertificateEntry("authority" + store.size(), one);
      }
    }
    return store;
  }

  private static KeyManager @Nullable [] keys(NatsConfig config)
      throws GeneralSecurityException, IOException {
    Optional<String> file = config.text(NatsConfig.TLS_KEYSTORE);
    if (file.isEmpty()) {
      return null;
    }
    char[] password = config.text(NatsConfig.TLS_KEYSTORE_PASSWORD).orElse("").toCharArray();
    var keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    keys.init(KeyStore.getInstance(new File(file.get()), password), password);
    return keys.getKeyManagers();
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String type, Socket socket)
      throws CertificateException {
    SSLParameters parameters = ((SSLSocket) socket).getSSLParameters();
    parameters.setEndpointIdentificationAlgorithm("HTTPS");
    ((SSLSocket) socket).setSSLParameters(parameters);
    trust.checkServerTrusted(chain, type, socket);
  }

  @Override
  public X509Certificate[] getAcceptedIssuers() {
    return trust.getAcceptedIssuers();
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String type) throws CertificateException {
    throw unexpected();
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String type, SSLEngine engine)
      throws CertificateException {
    throw unexpected();
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String type) throws CertificateException {
    throw unexpected();
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String type, Socket socket)
      throws CertificateException {
    throw unexpected();
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String type, SSLEngine engine)
      throws CertificateException {
    throw unexpected();
  }

  private static CertificateException unexpected() {
    return new CertificateException("Only servers behind a socket are checked");
  }
}
