package io.walhouse.standalone.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EnvironmentTest {

  private static final String URL = "postgresql://app@db:6543";

  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(strings = {"%s", "%s\n", "%s\r\n\r\n", "\uFEFF%s\r\n", "\n%s\n \n"})
  void aFileGivesItsOneLineAsItIs(String form) throws IOException {
    String secret = " pä$$ #\"w' ";
    assertThat(of(Map.of("API_TOKEN_FILE", file(form.replace("%s", secret)))).get("API_TOKEN"))
        .contains(secret);
  }

  @Test
  void theProcessOverridesTheDotEnvFileInEitherForm() throws IOException {
    Map<String, String> asFile = Map.of("A_FILE", file("from file"));
    assertThat(new Environment(List.of(asFile, Map.of("A", "plain"))).get("A"))
        .contains("from file");
    assertThat(new Environment(List.of(Map.of("A", "plain"), asFile)).get("A")).contains("plain");
  }

  @Test
  void aDoubtfulFileIsRefusedWithoutItsTextOrPath() throws IOException {
    Map.of(
            Map.of("A_FILE", "secret"), "A_FILE names does not exist",
            Map.of("A_FILE", directory.toString()), "cannot be read",
            Map.of("A_FILE", file("secret\nsecret")), "has 2 lines",
            Map.of("A_FILE", file("s\0e\0")), "not UTF-8",
            Map.of("A_FILE", file("secret"), "A", "secret"), "Both A and A_FILE")
        .forEach(
            (variables, message) ->
                assertThatThrownBy(() -> of(variables).get("A"))
                    .hasMessageContaining(message)
                    .hasMessageNotContaining("secret"));
  }

  @Test
  void connectorJsonTakesAVariableFromItsFile() throws IOException {
    String json = file("{\"connector.class\": \"x\", \"password\": \"${env:P}\"}");
    assertThat(ConnectorSettings.read(Path.of(json), of(Map.of("P_FILE", file("p\n")))).settings())
        .containsEntry("password", "p");
  }

  @Test
  void variablesAddToTheUrlButMustNotContradictIt() {
    assertThat(source(Map.of("DATABASE_URL", URL, "DB_PASSWORD", "p", "DB_HOST", "db")))
        .containsEntry("database.password", "p")
        .containsEntry("database.port", "6543")
        .containsEntry("database.dbname", "app");
    Map.of(
            Map.of("DATABASE_URL", URL, "DB_HOST", "old"), "DB_HOST contradicts DATABASE_URL",
            Map.of("DATABASE_URL", "postgresql://db/app"), "names no user",
            Map.of("DATABASE_URL", URL + "?sslmode=on"), "DATABASE_URL is not valid",
            Map.<String, String>of(), "DATABASE_URL is not set")
        .forEach(
            (variables, message) ->
                assertThatThrownBy(() -> source(variables)).hasMessageContaining(message));
  }

  private static Map<String, String> source(Map<String, String> variables) {
    var environment = new Environment(List.of(variables, Map.of("CH_CONNECTION", "http://ch/d")));
    return EnvironmentSettings.toConnectors(environment).postgres().settings();
  }

  private static Environment of(Map<String, String> variables) {
    return new Environment(List.of(variables));
  }

  private String file(String text) throws IOException {
    return Files.writeString(Files.createTempFile(directory, "", ""), text).toString();
  }
}
