"""Apache's own clients against a server that clients.test.ts has started. Each `test_` function is one case."""

import json
import os
import subprocess
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, date, datetime
from datetime import time as clock
from decimal import Decimal

import adbc_driver_flightsql.dbapi as adbc
import pyarrow as pa
from pyarrow import flight

URL, TLS_URL, TOKEN, CERT = (os.environ[name] for name in ("URL", "TLS_URL", "TOKEN", "CERT"))
ENDLESS = "SELECT sum(range % 1000003) FROM range(1000000000000000)"

EVERY_TYPE = pa.table(
    {
        "flag": [True, None],
        "tiny": pa.array([-128, None], pa.int8()),
        "big": [-(2**63), None],
        "unsigned": pa.array([2**64 - 1, None], pa.uint64()),
        "single": pa.array([0.5, None], pa.float32()),
        "double": [0.1, None],
        "exact": pa.array([Decimal("12345678901234567890.123456789"), None], pa.decimal128(38, 9)),
        "price": pa.array([Decimal("-1.50"), None], pa.decimal128(9, 2)),
        "text": ["it's 🦆, and longer than a view holds", None],
        "bytes": [b"\0\xff", None],
        "day": [date(1, 1, 1), None],
        "clock": [clock(23, 59, 59, 999999), None],
        "moment": [datetime(2024, 2, 29, 1, 2, 3, 456789), None],
        "instant": [datetime(2024, 2, 29, 1, 2, 3, 456789, UTC), None],
        "span": [pa.MonthDayNano([1, -2, 3000]), None],
        "list": [[1, None, 3], None],
        "struct": [{"a": 1, "b": ["x"]}, None],
        "map": pa.array([[("k", 1)], None], pa.map_(pa.string(), pa.int32())),
    }
)


def equal(actual, expected):
    assert actual == expected, f"{actual!r} is not {expected!r}"


@contextmanager
def failing(text):
    try:
        yield
    except Exception as error:
        assert text.lower() in str(error).lower(), f"'{text}' is not in: {error}"
    else:
        raise AssertionError(f"nothing failed with '{text}'")


def connect(token=TOKEN, url=URL, **options):
    options = {f"adbc.flight.sql.{name}": value for name, value in options.items()}
    return adbc.connect(url, {"adbc.flight.sql.authorization_header": f"Bearer {token}", **options}, autocommit=True)


@contextmanager
def cursor():
    with connect() as connection, connection.cursor() as opened:
        yield opened


def rows(sql, parameters=None):
    with cursor() as opened:
        opened.execute(sql, parameters)
        return opened.fetchall()


def bearer(token=TOKEN):
    return flight.FlightCallOptions(headers=[(b"authorization", f"Bearer {token}".encode())])


def until_running(count):
    """The server's program counts the other queries that it has open."""
    deadline = time.monotonic() + 15
    while rows("SELECT other_queries()") != [(count,)]:
        assert time.monotonic() < deadline, f"the server never had {count} queries open"
        time.sleep(0.02)


def test_adbc_queries():
    equal(rows("SELECT city, sum(fare) FROM trips GROUP BY ALL ORDER BY 1"), [("Lima", Decimal("7.25")), ("Oslo", 30)])
    equal(rows("SELECT 1 AS a, 2 AS a, NULL"), [(1, 2, None)])
    assert "trips" in rows("EXPLAIN FROM trips")[0][1]
    with cursor() as opened:
        opened.execute("FROM trips WHERE false")
        equal(opened.fetch_arrow_table().schema.names, ["id", "city", "fare"])
        opened.execute("SELECT range AS n, range::VARCHAR AS text FROM range(1000000)")
        table = opened.fetch_arrow_table()
        table.validate(full=True)
        equal(table["n"].combine_chunks(), pa.array(range(1000000)))
        equal(table["text"], table["n"].cast(pa.string()))
        equal(opened.adbc_execute_schema("SELECT id FROM trips").names, ["id"])


def test_adbc_gets_errors_and_goes_on():
    with cursor() as opened:
        with failing('Did you mean "trips"'):
            opened.execute("FROM trip")
        with failing("out of range"):
            opened.execute("SELECT 9223372036853775807 + range FROM range(2000000)")
            opened.fetchall()
        opened.execute("SELECT 1")
        equal(opened.fetchall(), [(1,)])


def test_adbc_follows_a_guessed_type_that_widens():
    equal(rows("SELECT sum(n) FROM late"), [(2000000.5,)])


def test_adbc_binds():
    equal(rows("SELECT id FROM trips WHERE city = ? AND fare > ?", ("Oslo", 15)), [(2,)])
    equal(rows("SELECT $2, $1 + 1", (1, "'; DROP TABLE trips; --")), [("'; DROP TABLE trips; --", 2)])
    equal(rows("SELECT ? IS NULL", (None,)), [(True,)])
    equal(rows("SELECT id FROM trips ORDER BY id LIMIT ?", (1,)), [(1,)])
    equal(rows("SELECT count(*) FROM trips WHERE id = ANY(?)", ([1, 3],)), [(2,)])
    equal(rows("SELECT $a - $b", pa.record_batch({"b": [1], "a": [5]})), [(4,)])
    with failing("2 parameters, and 1 were bound"):
        rows("SELECT ?, ?", (1,))
    with failing("has no value"):
        rows("SELECT ?")


def test_adbc_binds_every_type_exactly():
    with cursor() as opened:
        opened.execute("SELECT " + ", ".join(f'? AS "{name}"' for name in EVERY_TYPE.schema.names), EVERY_TYPE)
        equal(opened.fetch_arrow_table().to_pylist(), EVERY_TYPE.to_pylist())


def test_adbc_updates():
    with cursor() as opened:
        # Their results are never fetched.
        opened.execute("CREATE TABLE notes (id INTEGER PRIMARY KEY, note VARCHAR)")
        opened.execute("INSERT INTO notes VALUES (?, ?)", (0, "zero"))
        opened.executemany("INSERT INTO notes VALUES (?, ?)", [(1, "one"), (2, None)])
        equal(opened.rowcount, 2)
        with failing("Row 2 of the parameters failed"):
            opened.executemany("INSERT INTO notes VALUES (?, ?)", [(3, "three"), (1, "again")])
        opened.adbc_statement.set_sql_query("DELETE FROM notes WHERE id > 2")
        equal(opened.adbc_statement.execute_update(), 1)
    equal(rows("FROM notes ORDER BY id"), [(0, "zero"), (1, "one"), (2, None)])


def test_adbc_ingests():
    with cursor() as opened:
        equal(opened.adbc_ingest("every type", EVERY_TYPE), 2)
        equal(opened.adbc_ingest("every type", EVERY_TYPE, "append"), 2)
        opened.execute('FROM "every type"')
        equal(opened.fetch_arrow_table().to_pylist(), 2 * EVERY_TYPE.to_pylist())
        with failing("already exists"):
            opened.adbc_ingest("every type", EVERY_TYPE)
        with failing("does not exist"):
            opened.adbc_ingest("absent", EVERY_TYPE, "append")
        with failing("all other clients"):
            opened.adbc_ingest("trips", EVERY_TYPE, temporary=True)
        words = pa.table({"word": pa.array(["a", "b"] * 100000).dictionary_encode()})
        equal(opened.adbc_ingest("every type", words.to_reader(50000), "replace"), 200000)
        opened.execute("CREATE SCHEMA other")
        for _ in range(2):
            opened.adbc_ingest("words", words, "create_append", db_schema_name="other")
        empty = pa.record_batch({"word": pa.array([], pa.string())})
        equal(opened.adbc_ingest("nothing", empty, db_schema_name="other"), 0)
    equal(rows("SELECT count(*) FROM \"every type\" WHERE word = 'a'"), [(100000,)])
    equal(rows("SELECT count(word) FROM (FROM other.words UNION ALL FROM other.nothing)"), [(400000,)])


def test_adbc_ingestion_that_fails_changes_nothing():
    def batches():
        yield pa.record_batch({"id": [9]})
        time.sleep(0.1)
        raise ValueError("no more")

    with cursor() as opened, failing("no more"):
        opened.adbc_ingest("trips", pa.RecordBatchReader.from_batches(pa.schema({"id": pa.int64()}), batches()), "replace")
    until_running(0)
    equal(rows("SELECT count(*) FROM trips"), [(3,)])


def test_adbc_lists_tables():
    with connect() as connection:
        equal(connection.adbc_get_info()["vendor_name"], "morselvm")
        equal(connection.adbc_get_table_types(), ["TABLE", "VIEW"])
        equal(connection.adbc_get_table_schema("trips").types, [pa.int32(), pa.string(), pa.decimal128(9, 2)])
        objects = connection.adbc_get_objects(catalog_filter="memory", db_schema_filter="m_in", table_name_filter="%trips")
        [catalog] = objects.read_all().to_pylist()
        [schema] = catalog["catalog_db_schemas"]
        listed = [
            (table["table_name"], table["table_type"], [column["column_name"] for column in table["table_columns"]])
            for table in schema["db_schema_tables"]
        ]
        equal(listed, [("dear_trips", "VIEW", ["id"]), ("trips", "TABLE", ["id", "city", "fare"])])


def test_adbc_cancels():
    def cancel(opened):
        try:
            until_running(1)
        finally:
            opened.adbc_cancel()

    with cursor() as opened:
        threading.Thread(target=cancel, args=[opened]).start()
        with failing("cancel"):
            opened.execute(ENDLESS)
            opened.fetchall()
        until_running(0)
        opened.execute("FROM range(1000000000000000)")
        equal(opened.fetchone(), (0,))
    until_running(0)


def test_adbc_takes_the_token_as_a_password():
    with adbc.connect(URL, {"username": "anyone", "password": TOKEN}, autocommit=True) as connection:
        equal(connection.adbc_get_table_types(), ["TABLE", "VIEW"])
    with failing("token is wrong"):
        adbc.connect(URL, {"username": TOKEN, "password": "wrong"}, autocommit=True)


def test_adbc_serves_fifty_clients_at_once():
    barrier = threading.Barrier(50)

    def ask(client):
        with cursor() as opened:
            barrier.wait()
            opened.adbc_ingest("visits", pa.table({"client": [client]}), "create_append")
            opened.execute("SELECT range * ? AS n FROM range(100000)", (client,))
            return opened.fetch_arrow_table()["n"].to_pylist() == [n * client for n in range(100000)]

    with ThreadPoolExecutor(50) as pool:
        equal(list(pool.map(ask, range(50))), [True] * 50)
    equal(rows("SELECT list(client ORDER BY client) FROM visits"), [(list(range(50)),)])


def test_both_speak_tls():
    with connect(url=TLS_URL, **{"client_option.tls_root_certs": CERT}) as connection:
        equal(connection.adbc_get_table_types(), ["TABLE", "VIEW"])
    client = flight.connect(TLS_URL, tls_root_certs=CERT.encode())
    equal(client.do_get(flight.Ticket(b"FROM trips"), bearer()).read_all().num_rows, 3)


def test_a_wrong_token_gets_nothing():
    with failing("token is wrong"), connect("wrong") as connection, connection.cursor() as opened:
        opened.execute("FROM trips")
    client = flight.connect(URL)
    path = flight.FlightDescriptor.for_path("trips")
    ticket = client.get_flight_info(flight.FlightDescriptor.for_command("FROM trips"), bearer()).endpoints[0].ticket
    for options in (bearer("wrong"), bearer(TOKEN + "x"), bearer(""), None):
        calls = [
            lambda: list(client.list_flights(options=options)),
            lambda: client.get_flight_info(path, options),
            lambda: client.get_schema(path, options),
            lambda: client.do_get(ticket, options).read_all(),
            lambda: client.do_put(path, EVERY_TYPE.schema, options)[0].close(),
            lambda: client.list_actions(options),
            lambda: list(client.do_action(("CreatePreparedStatement", b""), options)),
        ]
        for call in calls:
            with failing("token is wrong"):
                call()


def field(number, value):
    """pyarrow has no Flight SQL client, so its messages are put together here. All are under 128 bytes."""
    return bytes([number << 3 | 2, len(value)]) + value


def packed(name, *fields):
    return field(1, f"type.googleapis.com/arrow.flight.protocol.sql.{name}".encode()) + field(2, b"".join(fields))


def fetch(client, command):
    info = client.get_flight_info(flight.FlightDescriptor.for_command(command), bearer())
    table = client.do_get(info.endpoints[0].ticket, bearer()).read_all()
    table.validate(full=True)
    equal(table.schema, info.schema)
    return table


def test_pyarrow_queries():
    client = flight.connect(URL)
    equal(fetch(client, "SELECT max(id) AS id FROM trips").to_pydict(), {"id": [3]})
    equal(fetch(client, packed("CommandStatementQuery", field(1, b"SELECT 7 AS n"))).to_pydict(), {"n": [7]})
    info = client.get_flight_info(flight.FlightDescriptor.for_path("main", "trips"), bearer())
    equal(client.do_get(info.endpoints[0].ticket, bearer()).read_all()["id"].to_pylist(), [1, 2, 3])


def test_pyarrow_binds():
    client = flight.connect(URL)
    request = packed("ActionCreatePreparedStatementRequest", field(1, b"SELECT city FROM trips WHERE id = ?"))
    [result] = client.do_action(("CreatePreparedStatement", request), bearer())
    body = result.body.to_pybytes()
    handle = body[body.index(b"\x0a\x10") :][:18]
    command = packed("CommandPreparedStatementQuery", handle)
    parameters = pa.table({"id": [3, 1]})
    writer, reader = client.do_put(flight.FlightDescriptor.for_command(command), parameters.schema, bearer())
    writer.write_table(parameters)
    writer.done_writing()
    equal(reader.read().to_pybytes(), handle)
    writer.close()
    equal(fetch(client, command).to_pydict(), {"city": ["Lima", "Oslo"]})
    list(client.do_action(("ClosePreparedStatement", packed("ActionClosePreparedStatementRequest", handle)), bearer()))
    with failing("no such prepared statement"):
        fetch(client, command)


def test_pyarrow_ingests():
    client = flight.connect(URL)
    for compression in (None, "zstd", "lz4"):
        options = flight.FlightCallOptions(
            headers=[(b"authorization", f"Bearer {TOKEN}".encode())],
            write_options=pa.ipc.IpcWriteOptions(compression=compression),
        )
        writer, _ = client.do_put(flight.FlightDescriptor.for_path("put"), EVERY_TYPE.schema, options)
        writer.write_table(EVERY_TYPE)
        writer.close()
    equal(fetch(client, "FROM put").to_pylist(), 3 * EVERY_TYPE.to_pylist())


def test_pyarrow_lists_tables():
    client = flight.connect(URL)
    flights = {b".".join(info.descriptor.path): info for info in client.list_flights(options=bearer())}
    equal(flights[b"memory.main.trips"].schema.names, ["id", "city", "fare"])
    assert "CancelFlightInfo" in [action.type for action in client.list_actions(bearer())]
    equal(fetch(client, packed("CommandGetCatalogs"))["catalog_name"].to_pylist(), ["memory", "temp"])
    equal(fetch(client, packed("CommandGetTables", field(4, b"VIEW")))["table_name"].to_pylist(), ["dear_trips"])
    equal(fetch(client, packed("CommandGetPrimaryKeys", field(3, b"trips")))["column_name"].to_pylist(), ["id"])
    equal(fetch(client, packed("CommandGetImportedKeys", field(3, b"trips"))).shape, (0, 13))
    equal(fetch(client, packed("CommandGetXdbcTypeInfo", b"\x08\x03"))["create_params"].to_pylist(), [["precision", "scale"]])
    info = dict(zip(*fetch(client, packed("CommandGetSqlInfo")).to_pydict().values()))
    equal((info[0], info[3], info[8], "SELECT" in info[508]), ("morselvm", False, 0, True))
    with failing("does not support CommandStatementSubstraitPlan"):
        fetch(client, packed("CommandStatementSubstraitPlan"))


def test_pyarrow_cancels():
    client = flight.connect(URL)
    reader = client.do_get(flight.Ticket(b"FROM range(1000000000000000)"), bearer())
    reader.read_chunk()
    until_running(1)
    reader.cancel()
    until_running(0)

    info = client.get_flight_info(flight.FlightDescriptor.for_command(ENDLESS), bearer())
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(lambda: client.do_get(info.endpoints[0].ticket, bearer()).read_all())
        until_running(1)
        request = field(1, field(3, field(1, field(1, info.endpoints[0].ticket.ticket))))
        [result] = client.do_action(("CancelFlightInfo", request), bearer())
        equal(result.body.to_pybytes(), b"\x08\x01")
        with failing("cancelled"):
            reading.result()
    until_running(0)


def test_a_client_that_dies_leaves_nothing():
    for action in ("query", "upload"):
        child = subprocess.Popen([sys.executable, __file__, action])
        try:
            until_running(1)
            time.sleep(0.2)
        finally:
            child.kill()
            child.wait()
        until_running(0)
    with failing("does not exist"):
        rows("FROM partial")


def hang(action):
    client = flight.connect(URL)
    if action == "query":
        client.do_get(flight.Ticket(ENDLESS.encode()), bearer())
    writer, _ = client.do_put(flight.FlightDescriptor.for_path("partial"), EVERY_TYPE.schema, bearer())
    writer.write_table(EVERY_TYPE)
    time.sleep(60)


def outcome(test):
    try:
        test()
        return "passed"
    except Exception:
        return traceback.format_exc()


if len(sys.argv) > 1:
    hang(sys.argv[1])
else:
    print(json.dumps({name: outcome(test) for name, test in list(globals().items()) if name.startswith("test_")}))
