import { encodeLoop } from '../bytecode/encode.ts';
import type { Loop } from '../bytecode/program.ts';
import { verifyLoop } from '../bytecode/verify.ts';
import { type Handle, native } from '../native.ts';

export type CompiledTier = 'baseline' | 'optimized';

interface CompilerExports {
  compileLoops(loops: Int32Array[], optimize: boolean): Promise<Handle>;
  describeLoops(loops: Int32Array[], optimize: boolean, assembly: boolean): string;
  hashLoops(loops: Int32Array[]): string;
}

const addon = native<CompilerExports>();

/** LLVM trusts its input, so nothing reaches it unverified. */
function encodeVerified(loops: readonly Loop[]): Int32Array[] {
  for (const loop of loops) verifyLoop(loop);
  return loops.map(encodeLoop);
}

/** Compiles the loops of one pipeline on a worker. The machine code lives until the handle's last reference goes. */
export async function compile(loops: readonly Loop[], tier: CompiledTier): Promise<Handle> {
  return addon.compileLoops(encodeVerified(loops), tier === 'optimized');
}

/** Loops with one key compile to the same code. */
export function codeKey(loops: readonly Loop[]): string {
  return addon.hashLoops(loops.map(encodeLoop));
}

/** The LLVM module for the loops, after the tier's passes. */
export function llvmIr(loops: readonly Loop[], tier: CompiledTier): string {
  return addon.describeLoops(encodeVerified(loops), tier === 'optimized', false);
}

/** The machine code for the loops on this CPU, as assembly. */
export function assembly(loops: readonly Loop[], tier: CompiledTier): string {
  return addon.describeLoops(encodeVerified(loops), tier === 'optimized', true);
}
