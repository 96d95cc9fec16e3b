"""A plain Flight server that gives back what it was sent, each batch as an endpoint. It prints its port."""

import sys

import pyarrow as pa
from pyarrow import flight


class Store(flight.FlightServerBase):
    def do_put(self, context, descriptor, reader, writer):
        self.path, self.table = descriptor.path, reader.read_all()
        self.table.validate(full=True)

    def get_flight_info(self, context, descriptor):
        assert descriptor.path == self.path
        here = [f"grpc+tcp://127.0.0.1:{self.port}"]
        endpoints = [flight.FlightEndpoint(str(index), here) for index in range(len(self.table.to_batches()))]
        return flight.FlightInfo(self.table.schema, descriptor, endpoints, -1, -1)

    def do_get(self, context, ticket):
        return flight.RecordBatchStream(pa.table(self.table.to_batches()[int(ticket.ticket)]))


with Store("grpc://127.0.0.1:0") as store:
    print(store.port, flush=True)
    sys.stdin.read()
