import { createRequire } from 'node:module';
import type * as Grpc from '@grpc/grpc-js';
import type * as Protobuf from 'protobufjs';
import { MorselError } from '../errors.ts';
import { codeOf } from '../sources/files/failures.ts';

function optional<Library>(name: string): () => Library {
  let library: Library | undefined;
  return () => {
    try {
      library ??= createRequire(import.meta.url)(name) as Library;
      return library;
    } catch (error) {
      if (codeOf(error) !== 'MODULE_NOT_FOUND') throw error;
      const remedy = 'Install them with: npm install @grpc/grpc-js protobufjs';
      throw new MorselError('UNSUPPORTED', `Arrow Flight needs gRPC and Protocol Buffers. ${remedy}`);
    }
  };
}

export const grpc = optional<typeof Grpc>('@grpc/grpc-js');
export const protobuf = optional<typeof Protobuf>('protobufjs');
