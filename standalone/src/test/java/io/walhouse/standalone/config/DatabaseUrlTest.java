package io.walhouse.standalone.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.walhouse.contract.ActionableException;
import java.util.TreeMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DatabaseUrlTest {

  @ParameterizedTest
  @CsvSource(
      delimiterString = " -> ",
      quoteCharacter = '"',
      textBlock =
          """
          postgresql://u:p@h:6543/d -> {dbname=d, hostname=h, password=p, port=6543, user=u}
          postgres://u%40srv:p%2F%25+%C3%A4@my_host/a%20b -> {dbname=a b, hostname=my_host, password=p/%+ä, user=u@srv}
          postgresql://u:p@s:s#?@h/d -> {dbname=d, hostname=h, password=p@s:s#?, user=u}
          postgresql://u@[::1]:5433/d?sslmode=require& -> {dbname=d, hostname=[::1], port=5433, sslmode=require, user=u}
          postgresql:///d?host=::1&user=u&password=a@b+c -> {dbname=d, hostname=[::1], password=a@b+c, user=u}
          postgresql+psycopg2://u@h?ssl=true&application_name=x&keepalives_idle=5 -> {hostname=h, sslmode=require, user=u}
          postgresql://h?channel_binding=require&connect_timeout=9&options=endpoint%3Dep-1 -> {channelBinding=require, connectTimeout=9, hostname=h, options=endpoint=ep-1}
          postgresql://h?sslmode=require&sslrootcert=/ca.pem -> {hostname=h, sslmode=verify-ca, sslrootcert=/ca.pem}
          postgresql://h?sslrootcert=system -> {hostname=h, sslfactory=org.postgresql.ssl.DefaultJavaSSLFactory, sslmode=verify-full}
          jdbc:postgresql://h/d?user=u&password=a+b%2B&ssl=true&loginTimeout=3 -> {dbname=d, hostname=h, loginTimeout=3, password=a b+, sslmode=verify-full, user=u}
          host=h port = 1 dbname='a \\'b' password=x\\ y sslmode=require -> {dbname=a 'b, hostname=h, password=x y, port=1, sslmode=require}
          """)
  void readsWhatLibpqAndTheServicesPrint(String url, String expected) {
    assertThat(new TreeMap<>(DatabaseUrl.toSettings(url)).toString().replace("database.", ""))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = " -> ",
      textBlock =
          """
          mysql://u:secret@h/d -> is not of the form
          postgresql://u:sec/ret@h/d -> Percent-encode
          postgresql://u:12/secret@h/d -> Percent-encode
          postgresql://u:secret@::1/d -> brackets
          postgresql://u:secret%@h/d -> %25
          postgresql://u:secret@a:1,b:2/d -> several hosts
          postgresql://u:secret@a,b/d -> several hosts
          postgresql://u:secret@%2Frun/d -> Unix socket
          postgresql://u:secret@h/d?pgbouncer=true&sslMode=require -> does not know: pgbouncer, sslMode.
          host=h password=my secret -> single quotes
          """)
  void refusesTheRestWithoutShowingThePassword(String url, String message) {
    assertThatThrownBy(() -> DatabaseUrl.toSettings(url))
        .isInstanceOf(ActionableException.class)
        .hasMessageContaining(message)
        .hasMessageNotContaining("secret");
  }
}
