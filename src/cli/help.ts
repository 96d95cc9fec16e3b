import { SUBCOMMANDS, synopsis } from './subcommands/index.ts';

const subcommands = () =>
  Object.entries(SUBCOMMANDS)
    .map(([name, { summary }]) => {
      const call = synopsis(name);
      return call.length > 26 ? `  ${call}\n${' '.repeat(30)}${summary}` : `  ${call.padEnd(26)}  ${summary}`;
    })
    .join('\n');

const ownOptions = () =>
  Object.entries(SUBCOMMANDS).flatMap(([name, { options, help }]) => {
    const line = ([option, text]: string[]) => `      ${`--${option} ${options?.[option]}`.padEnd(23)}  ${text}\n`;
    return help ? [`\nOptions of ${name}\n`, ...Object.entries(help).map(line)] : [];
  });

export const help = (): string => `morselvm runs analytical SQL on files.

Usage
  morselvm [options]          start the shell, or run the SQL in a pipe
  morselvm [options] SQL      run SQL; the last statement's result is printed
  morselvm [options] -f FILE  run the SQL in a file
${subcommands()}

Options
  -t, --table NAME=PATH    name a file as a table; may be repeated
  -f, --file FILE          read the SQL from a file
  -o, --output FILE        write the result to a file, by default in the format of its extension
      --format FORMAT      table, lines, markdown, csv, json, ndjson, arrow or parquet
                           (default: table on a terminal, csv in a pipe)
      --escape-formulas    keep a spreadsheet from running text in a CSV file as formulas
      --profile FILE       save the last statement's profile, as .html or .json
      --threads N          workers that a query may use (default: all CPUs)
      --memory-limit SIZE  such as 4GB or 512MiB (default: 75% of the memory)
      --tier TIER          adaptive (the default), interpreted, baseline or optimized
      --cluster URL        run queries over shared files on Ray, given the URL of its dashboard
      --chat-model NAME    the model behind ask, ai_complete, ai_classify, ai_filter and ai_extract
      --embed-model NAME   the model behind ai_embed
      --model-url URL      the OpenAI-compatible API that serves them, with the key in MORSELVM_API_KEY
                           (default: they run in this process)
      --max-model-calls N  the most that a statement may make (default: 10000)
  -h, --help               show this text
      --version            show the version
${ownOptions().join('')}
Examples
  morselvm "SUMMARIZE 'trips.csv'"
  morselvm "SELECT city, avg(fare) FROM 'trips.csv' GROUP BY ALL ORDER BY city"
  morselvm "FROM 'trips.csv' WHERE fare > 10" -o dear.parquet --profile profile.html
  morselvm -t trips=trips.csv -f query.sql -o result.json
  cat trips.csv | morselvm "SELECT count(*) FROM stdin"

Results go to standard output, and everything else to standard error.
The exit status is 0, 1 for a failed query, or 2 for a wrong call.
`;
