export const HELP = `morselvm runs analytical SQL on files.

Usage
  morselvm [options] SQL         run SQL; the last statement's result is printed
  morselvm [options] -f FILE     run the SQL in a file, or in standard input if FILE is -
  morselvm inspect FILE          show the dialect and the types that are detected in a CSV file
  morselvm demo [--rows N]       make weather data, summarise it, and show the profile

Options
  -t, --table NAME=PATH    name a file as a table; may be repeated
  -f, --file FILE          read the SQL from a file
  -o, --output FILE        write the result to a file, by default in the format of its extension
      --format FORMAT      table, csv, json, ndjson, markdown, arrow or parquet
                           (default: table on a terminal, csv in a pipe)
      --escape-formulas    keep a spreadsheet from running text in a CSV file as formulas
      --profile FILE.json  save the last statement's profile
      --threads N          workers that a query may use (default: all CPUs)
      --memory-limit SIZE  such as 4GB or 512MiB (default: 75% of the memory)
      --tier TIER          adaptive (the default), interpreted, baseline or optimized
      --rows N             rows for the demo (default: 10000000)
  -h, --help               show this text
      --version            show the version

Examples
  morselvm "SELECT city, avg(fare) FROM 'trips.csv' GROUP BY ALL ORDER BY city"
  morselvm -t weather=data.csv -f query.sql -o result.json
  cat trips.csv | morselvm "SELECT count(*) FROM stdin"
  morselvm "EXPLAIN ANALYZE SELECT sum(range) FROM range(100000000)"

Results go to standard output, and everything else to standard error.
The exit status is 0, 1 for a failed query, or 2 for a wrong call.
`;
