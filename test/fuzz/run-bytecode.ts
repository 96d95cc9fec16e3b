// Runs the bytecode target under libFuzzer, which only the sanitized addon has. The arguments are libFuzzer's.
import { crc32 } from 'node:zlib';
import { native } from '../../src/native.ts';
import { fuzzBytecode } from './bytecode.ts';

const { startFuzzer, takeFuzzInput, endFuzzInput } = native();
startFuzzer(process.argv.slice(1));
for (;;) {
  const events = await fuzzBytecode(takeFuzzInput()).catch((error) => {
    console.error(error);
    // libFuzzer saves the input on this signal.
    process.abort();
  });
  endFuzzInput(Uint32Array.from(events, (event) => crc32(event)));
}
