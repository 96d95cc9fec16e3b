# Usage: MORSELVM_TOKEN=... python flight-client.py grpc://127.0.0.1:8815
import os
import sys

import adbc_driver_flightsql.dbapi as flightsql
import pyarrow as pa

options = {"adbc.flight.sql.authorization_header": f"Bearer {os.environ['MORSELVM_TOKEN']}"}
with flightsql.connect(sys.argv[1], options, autocommit=True) as connection, connection.cursor() as cursor:
    cursor.adbc_ingest("cities", pa.table({"city": ["Oslo"], "country": ["Norway"]}), mode="replace")
    cursor.execute("SELECT country, avg(fare) FROM trips JOIN cities USING (city) WHERE fare > ? GROUP BY ALL", (10,))
    print(cursor.fetchall())
