import { flipUuid } from '../../types/cast-text.ts';
import { typeName, UUID, VARCHAR } from '../../types/sql-type.ts';
import { scalar } from '../define.ts';

/** The bits that say which kind of UUID it is, and their value in a random one (RFC 9562, version 4). */
const KIND_BITS = (0xfn << 76n) | (0x3n << 62n);
const RANDOM_KIND = (0x4n << 76n) | (0x2n << 62n);

export const identity = [
  scalar('typeof', {
    doc: "The name of the value's type.",
    examples: [['typeof(1.50)', 'DECIMAL(3,2)']],
    signature: '(value any) → VARCHAR',
    resolve(args) {
      if (args.length !== 1) return undefined;
      const [{ type }] = args;
      return {
        parameters: [type],
        returns: VARCHAR,
        lowerNullable: (b) => b.text(type.id === 'NULL' ? '"NULL"' : typeName(type)),
      };
    },
  }),
  scalar('uuid', {
    doc: 'A random UUID, which `setseed` does not affect.',
    aliases: ['gen_random_uuid', 'uuidv4'],
    examples: [['substring(uuid()::VARCHAR, 15, 1)', '4']],
    takes: {},
    returns: UUID,
    varies: 'row',
    lower(b) {
      const [bits] = b.effect('random.bits', { outputs: ['i128'] }).outputs;
      return flipUuid(b, b.or(b.and(bits, ~KIND_BITS), RANDOM_KIND));
    },
  }),
];
