"""Runs chDB, Polars, DataFusion or Hyper for the harness, by the protocol of protocol.mjs.

`peers.py` alone prints the version of each one that is installed.
"""

import json
import os
import re
import sys
import tempfile
import time
from contextlib import ExitStack
from decimal import Decimal
from importlib import metadata
from pathlib import Path

PACKAGES = {"chdb": "chdb", "polars": "polars", "datafusion": "datafusion", "hyper": "tableauhyperapi"}
TIMEOUT_SECONDS = 120


def arrow_rows(table):
    return zip(*(column.to_pylist() for column in table.columns))


class Engine:
    """`run` gives the engine's own form of a whole result, and `rows` turns that into Python's, which is not timed."""

    def answer(self, sql):
        return self.rows(self.run(sql))

    def processes(self):
        return [os.getpid()]


class Chdb(Engine):
    def __init__(self, threads, folder, stack):
        from chdb.session import Session

        self.session = Session(folder)
        stack.callback(self.session.close)
        settings = {
            "max_threads": threads,
            "max_parsing_threads": threads,
            "max_execution_time": TIMEOUT_SECONDS,
            # The standard's results for outer joins and for aggregates over no rows.
            "join_use_nulls": 1,
            "aggregate_functions_null_for_empty": 1,
            "schema_inference_make_columns_nullable": 0,
            # It would remember which rows passed a filter in an earlier run.
            "use_query_condition_cache": 0,
            "output_format_json_quote_decimals": 1,
            "output_format_decimal_trailing_zeros": 1,
        }
        for name, value in settings.items():
            self.run(f"SET {name} = {value}")

    def run(self, sql):
        return self.session.query(sql, "JSONCompactEachRow")

    def rows(self, result):
        return map(json.loads, result.bytes().splitlines())


class Polars(Engine):
    def __init__(self, threads, folder, stack):
        os.environ["POLARS_MAX_THREADS"] = str(threads)
        import polars

        self.polars = polars
        self.context = polars.SQLContext()

    def run(self, request):
        # Its SQL can neither load a table nor describe a CSV file, so a table is `name = Python expression`.
        if definition := re.fullmatch(r"(\w+) = (.*)", request):
            return self.context.register(definition[1], eval(definition[2], {"pl": self.polars, "sql": self.run}))
        return self.context.execute(request).collect()

    def rows(self, result):
        return result.rows()


class Datafusion(Engine):
    def __init__(self, threads, folder, stack):
        os.environ["TOKIO_WORKER_THREADS"] = str(threads)
        from datafusion import SessionConfig, SessionContext

        self.context = SessionContext(SessionConfig().with_target_partitions(threads))

    def run(self, sql):
        return self.context.sql(sql).collect()

    def rows(self, batches):
        return (row for batch in batches for row in arrow_rows(batch))


class Hyper(Engine):
    def __init__(self, threads, folder, stack):
        from tableauhyperapi import Connection, CreateMode, HyperProcess, Telemetry

        settings = {"hard_concurrent_query_thread_limit": str(threads), "log_config": ""}
        server = stack.enter_context(HyperProcess(Telemetry.DO_NOT_SEND_USAGE_DATA_TO_TABLEAU, parameters=settings))
        database = Path(folder, "bench.hyper")
        self.connection = stack.enter_context(Connection(server.endpoint, database, CreateMode.CREATE))

    def run(self, sql):
        return self.connection.execute_list_query(sql)

    def rows(self, result):
        return result

    def processes(self):
        own = os.getpid()
        return [own, *Path(f"/proc/{own}/task/{own}/children").read_text().split()]


ENGINES = {"chdb": Chdb, "polars": Polars, "datafusion": Datafusion, "hyper": Hyper}


def text_of(value):
    if value is None:
        return None
    return f"{value:f}" if isinstance(value, Decimal) else str(value)


def memory_bytes(engine, field):
    statuses = (Path(f"/proc/{process}/status").read_text() for process in engine.processes())
    return sum(int(re.search(rf"{field}:\s*(\d+)", status)[1]) * 1024 for status in statuses)


def reply(engine, kind, sql):
    if kind == "answer":
        return {"rows": [[text_of(value) for value in row] for row in engine.answer(sql)]}
    for process in engine.processes():
        Path(f"/proc/{process}/clear_refs").write_text("5")
    started = time.perf_counter()
    engine.run(sql)
    ms = (time.perf_counter() - started) * 1000
    return {"ms": ms, "peakBytes": memory_bytes(engine, "VmHWM"), "heldBytes": memory_bytes(engine, "VmRSS")}


def serve(contender, engines):
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        engine = engines[contender["engine"]](contender["threads"], folder, stack)
        for line in sys.stdin:
            try:
                answer = reply(engine, **json.loads(line))
            except Exception as error:
                answer = {"error": str(error) or repr(error)}
            print(json.dumps(answer), flush=True)


def installed_versions():
    versions = {package.name: package.version for package in metadata.distributions()}
    return {engine: versions[package] for engine, package in PACKAGES.items() if package in versions}


if __name__ == "__main__":
    if len(sys.argv) > 1:
        serve(json.loads(sys.argv[1]), ENGINES)
    else:
        print(json.dumps(installed_versions()))
