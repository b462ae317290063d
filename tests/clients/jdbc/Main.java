import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import net.snowflake.client.api.statement.SnowflakeStatement;
import net.snowflake.client.jdbc.internal.fasterxml.jackson.databind.JsonNode;
import net.snowflake.client.jdbc.internal.fasterxml.jackson.databind.ObjectMapper;

/** Runs the steps of scenario.py with Snowflake's JDBC driver. */
public class Main {
  public static void main(String[] arguments) throws Exception {
    ObjectMapper json = new ObjectMapper();
    JsonNode scenario = json.readTree(System.in);
    JsonNode settings = scenario.get("connection");
    Connection connection = connect(settings, "password");
    List<Map<String, Object>> outcomes = new ArrayList<>();
    for (JsonNode step : scenario.get("steps")) {
      if (step.get("kind").asText().equals("login")) {
        connection.close();
        connection = connect(settings, "private_key_file");
        outcomes.add(Map.of("rows", List.of()));
        continue;
      }
      try {
        outcomes.add(Map.of("rows", run(connection, step, scenario.get("await_cancellable").asText())));
      } catch (SQLException error) {
        outcomes.add(Map.of("error", error.getErrorCode() + ": " + error.getMessage()));
      }
    }
    connection.close();
    System.out.writeBytes(json.writeValueAsBytes(outcomes));
    System.out.flush();
  }

  static Connection connect(JsonNode settings, String credential) throws SQLException {
    Properties properties = new Properties();
    for (String name : List.of("account", "user", "schema", credential)) {
      properties.put(name, settings.get(name).asText());
    }
    properties.put("db", settings.get("database").asText());
    for (String group : List.of("options", "session_parameters")) {
      settings.get(group).properties().forEach(e -> properties.put(e.getKey(), e.getValue().asText()));
    }
    String url = "jdbc:snowflake://" + settings.get("host").asText() + ":" + settings.get("port").asInt();
    return DriverManager.getConnection(url, properties);
  }

  static List<List<String>> run(Connection connection, JsonNode step, String awaitCancellable)
      throws SQLException {
    String sql = step.get("sql").asText();
    if (!step.get("binds").isEmpty()) {
      return runPrepared(connection.prepareStatement(sql), step);
    }
    try (Statement statement = connection.createStatement()) {
      SnowflakeStatement extensions = statement.unwrap(SnowflakeStatement.class);
      switch (step.get("kind").asText()) {
        case "async" -> {
          return rows(extensions.executeAsyncQuery(sql));
        }
        case "multiple" -> extensions.setParameter("MULTI_STATEMENT_COUNT", 2);
        case "cancel" -> new Thread(() -> cancelOnceRunning(statement, awaitCancellable)).start();
        default -> {}
      }
      List<List<String>> rows = new ArrayList<>();
      for (boolean more = statement.execute(sql); more; more = statement.getMoreResults()) {
        rows.addAll(rows(statement.getResultSet()));
      }
      return rows;
    }
  }

  static List<List<String>> runPrepared(PreparedStatement statement, JsonNode step) throws SQLException {
    try (statement) {
      if (step.get("kind").asText().equals("batch")) {
        for (JsonNode row : step.get("binds")) {
          bind(statement, row);
          statement.addBatch();
        }
        return List.of(List.of(String.valueOf(Arrays.stream(statement.executeBatch()).sum())));
      }
      statement.getMetaData(); // Describes first, as BI tools do.
      bind(statement, step.get("binds"));
      return rows(statement.executeQuery());
    }
  }

  static void bind(PreparedStatement statement, JsonNode values) throws SQLException {
    for (int i = 0; i < values.size(); i++) {
      JsonNode value = values.get(i);
      statement.setObject(i + 1, value.isNumber() ? (Object) value.asLong() : value.asText());
    }
  }

  static void cancelOnceRunning(Statement running, String awaitCancellable) {
    try (Statement other = running.getConnection().createStatement()) {
      other.execute(awaitCancellable);
      running.cancel();
    } catch (SQLException error) {
      throw new IllegalStateException(error);
    }
  }

  static List<List<String>> rows(ResultSet results) throws SQLException {
    List<List<String>> rows = new ArrayList<>();
    while (results.next()) {
      List<String> row = new ArrayList<>();
      for (int column = 1; column <= results.getMetaData().getColumnCount(); column++) {
        row.add(results.getString(column));
      }
      rows.add(row);
    }
    return rows;
  }
}
