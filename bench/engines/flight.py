"""Starts a Flight server for the harness, and times the ADBC driver's reading from it.

A request is SQL. After `-- 50 clients`, that many connections run it at once, each with its number for `{client}`.
"""

import json
import os
import re
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import adbc_driver_flightsql.dbapi as adbc
import pyarrow as pa
from peers import Engine, serve

HERE = Path(__file__).parent
TOKEN = "benchmark"


def digest(reader):
    """The number of rows and a checksum of each column's bytes, whatever the sizes of the batches."""
    table = reader.read_all()
    columns = (pa.concat_arrays(column.chunks) for column in table.columns if column.chunks)
    return [table.num_rows, *(f"#{zlib.crc32(pa.record_batch({'c': each}).serialize()):x}" for each in columns)]


def drain(reader):
    for _ in reader:
        pass


class Client(Engine):
    def __init__(self, command, stack):
        env = {**os.environ, "MORSELVM_TOKEN": TOKEN}
        self.server = stack.enter_context(subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True))
        stack.callback(self.server.terminate)
        greeting = self.server.stderr.readline()
        if not (url := re.search(r"grpc://\S+", greeting)):
            raise SystemExit(greeting + self.server.stderr.read())
        self.url, self.stack, self.connections = url[0], stack, []

    def each(self, request, consume):
        count = int(match[1]) if (match := re.match(r"-- (\d+) clients", request)) else 1
        while len(self.connections) < count:
            options = {"adbc.flight.sql.authorization_header": f"Bearer {TOKEN}"}
            self.connections.append(self.stack.enter_context(adbc.connect(self.url, options, autocommit=True)))

        def ask(client):
            with self.connections[client].cursor() as cursor:
                cursor.execute(request.replace("{client}", str(client)))
                return consume(cursor.fetch_record_batch())

        with ThreadPoolExecutor(count) as pool:
            return list(pool.map(ask, range(count)))

    def run(self, request):
        self.each(request, drain)

    def answer(self, request):
        return self.each(request, digest)

    def processes(self):
        return [self.server.pid]


def morselvm(threads, folder, stack):
    options = ["--port", "0", "--threads", str(threads), "--file-access", HERE.parent / "data"]
    return Client(["node", HERE.parents[1] / "dist/cli.cjs", "serve", *options], stack)


def duckdb(threads, folder, stack):
    return Client([sys.executable, HERE / "duckdb_flight.py", str(threads)], stack)


serve(json.loads(sys.argv[1]), {"morselvm": morselvm, "duckdb": duckdb})
