// Apache's JDBC driver against a server that jdbc.test.ts has started. It prints what each case gives.
import java.sql.Date;
import java.sql.*;

Connection connection;

PreparedStatement prepare(String sql, Object... values) throws SQLException {
  var statement = connection.prepareStatement(sql);
  for (int at = 0; at < values.length; at++) statement.setObject(at + 1, values[at]);
  return statement;
}

List<String> column(ResultSet rows, String name) throws SQLException {
  var values = new ArrayList<String>();
  while (rows.next()) values.add(rows.getString(name));
  return values;
}

List<String> ask(String sql, Object... values) throws SQLException {
  return column(prepare(sql, values).executeQuery(), "x");
}

/** The questions about the database that fail. Those that give rows or are the driver's own are left out. */
List<String> unanswered() throws Exception {
  var names = new ArrayList<String>();
  for (var method : DatabaseMetaData.class.getDeclaredMethods()) {
    if (method.getParameterCount() > 0 || method.getReturnType() == ResultSet.class) continue;
    try {
      method.invoke(connection.getMetaData());
    } catch (InvocationTargetException error) {
      if (error.getCause() instanceof NullPointerException) names.add(method.getName());
    }
  }
  return names;
}

void show(String name, Callable<Object> action) {
  try {
    IO.println(name + ": " + action.call());
  } catch (Exception error) {
    IO.println(name + ": " + error.toString().replace('\n', ' '));
  }
}

void main() throws Exception {
  connection = DriverManager.getConnection(System.getenv("URL"), "anyone", System.getenv("TOKEN"));
  var plain = connection.createStatement();
  show("query", () -> column(plain.executeQuery("SELECT sum(fare) FROM trips GROUP BY city ORDER BY 1"), "sum(fare)"));
  show("parameters", () -> ask("SELECT id AS x FROM trips WHERE city LIKE ? AND fare > ? AND id IN (?, ?) LIMIT ?",
      "O%", new BigDecimal("9.00"), 2, (1L << 32) + 1, 5));
  show("text", () -> ask("SELECT ? AS x", "it's"));
  show("constant", () -> ask("SELECT strftime(DATE '2024-02-29', ?) || date_part(?, DATE '2024-02-29') AS x", "%d", "month"));
  show("times", () -> ask("SELECT concat_ws(' ', ?::DATE, ?::TIME, ?::TIMESTAMP, epoch(?::TIMESTAMPTZ)) AS x",
      Date.valueOf("2024-02-29"), Time.valueOf("01:02:03"), Timestamp.valueOf("2024-02-29 01:02:03.456"), new Timestamp(1500)));
  show("batch", () -> {
    var insert = prepare("INSERT INTO trips VALUES (?, ?, ?)", 4, "Rome", null);
    insert.addBatch();
    insert.setInt(1, 5);
    insert.addBatch();
    return Arrays.toString(insert.executeBatch());
  });
  show("update", () -> prepare("UPDATE trips SET city = ? WHERE id > ?", "Pisa", 3).executeUpdate());
  show("script", () -> {
    plain.execute("CREATE TABLE IF NOT EXISTS log (n INTEGER); INSERT INTO log VALUES (1); FROM log");
    return ask("SELECT count(*) AS x FROM log");
  });
  show("tables", () -> column(connection.getMetaData().getTables(null, null, "tr%", null), "TABLE_NAME"));
  show("columns", () -> column(connection.getMetaData().getColumns(null, null, "trips", null), "COLUMN_NAME"));
  show("digits", () -> column(connection.getMetaData().getColumns(null, null, "trips", "fare"), "DECIMAL_DIGITS"));
  show("scale", () -> plain.executeQuery("SELECT fare FROM trips").getMetaData().getScale(1));
  show("unanswered", this::unanswered);
  connection.close();
}
