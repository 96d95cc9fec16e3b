-- `sites` and `lanes` come from network.json, and all else from this table.
CREATE TABLE events (
  hour INTEGER, kind VARCHAR, warehouse VARCHAR, product VARCHAR, units INTEGER,
  shipment INTEGER, origin VARCHAR, destination VARCHAR, took INTEGER, freight INTEGER
);

-- These four read the events, and a commit costs each of them only the new ones.

CREATE MATERIALIZED VIEW totals AS
SELECT max(hour) AS now, count(*) AS events FROM events;

CREATE MATERIALIZED VIEW stock AS
SELECT warehouse, product, sum(if(kind = 'sold', -units, units)) AS units,
  sum(units) FILTER (kind = 'sold') / (max(hour) + 1) * 24 AS sold_a_day
FROM events WHERE kind IN ('sold', 'received') GROUP BY ALL;

CREATE MATERIALIZED VIEW legs AS
SELECT shipment, warehouse, product, units, origin, destination,
  min(hour) AS booked, max(hour) FILTER (kind = 'departed') AS departed, count_if(kind = 'arrived') > 0 AS is_done
FROM events WHERE shipment IS NOT NULL GROUP BY shipment, warehouse, product, units, origin, destination;

CREATE MATERIALIZED VIEW lane_days AS
SELECT origin, destination, hour // 24 AS day,
  count(*) AS arrivals, sum(took) AS hours, sum(units) AS units, sum(freight) AS freight
FROM events WHERE kind = 'arrived' GROUP BY ALL;

-- The rest are computed again at each commit, from the groups above.

-- A lane is expected to go on as it has for the last three days.
CREATE MATERIALIZED VIEW lane_outlook AS
WITH recent AS (
  SELECT origin, destination, sum(hours) / sum(arrivals) AS hours, sum(freight) / sum(units) AS freight
  FROM lane_days, totals WHERE day >= now // 24 - 3 GROUP BY ALL
), moving AS (
  SELECT origin, destination, sum(units) AS units, max(now - departed) AS longest
  FROM legs, totals WHERE departed IS NOT NULL AND NOT is_done GROUP BY ALL
)
SELECT origin, destination, lanes.hours AS planned,
  greatest(coalesce(recent.hours, lanes.hours), longest) AS expected, expected / planned - 1 AS delay,
  coalesce(recent.freight, lanes.freight) AS freight, coalesce(moving.units, 0) AS units
FROM lanes LEFT JOIN recent USING (origin, destination) LEFT JOIN moving USING (origin, destination);

CREATE MATERIALIZED VIEW deliveries AS
SELECT shipment, warehouse, product, legs.units, min(booked) + sum(planned) AS promised,
  any_value(now) + sum(greatest(expected - coalesce(now - departed, 0), 1)) FILTER (NOT is_done) AS predicted
FROM legs JOIN lane_outlook USING (origin, destination), totals
WHERE shipment IN (SELECT shipment FROM legs WHERE NOT is_done)
GROUP BY shipment, warehouse, product, legs.units;

CREATE MATERIALIZED VIEW cheapest_routes AS
WITH RECURSIVE routes AS (
  SELECT site, [site] AS stops, 0::DOUBLE AS freight, 0::DOUBLE AS hours FROM sites WHERE role = 'factory'
  UNION ALL
  SELECT destination, list_append(stops, destination), routes.freight + lane.freight, hours + expected
  FROM routes JOIN lane_outlook lane ON origin = site WHERE NOT list_contains(stops, destination)
)
SELECT site AS warehouse, stops, freight, hours FROM routes JOIN sites USING (site) WHERE role = 'warehouse'
QUALIFY row_number() OVER (PARTITION BY site ORDER BY freight) = 1;
