// What a Mach-O program's headers and code signature say about loading other code into it.

/** Returns fewer bytes where the file ends first. */
export type ReadAt = (offset: number, length: number) => Uint8Array;
export type Architecture = "aarch64" | "x86_64";

export interface Signature {
  isHardened: boolean;
  isRestricted: boolean;
  validatesLibraries: boolean;
  isApples: boolean;
  /** Those that are set to true. */
  entitlements: string[];
}

export interface Image {
  /** Undefined for one that Sideeye has no build for, arm64e included. */
  architecture?: Architecture;
  isArm64e: boolean;
  hasRestrictSegment: boolean;
  signature?: Signature;
}

const MACH_O_64 = 0xfeedfacf, FAT = 0xcafebabe, FAT_64 = 0xcafebabf;
const CPU_X86_64 = 0x01000007, CPU_ARM64 = 0x0100000c, SUBTYPE_ARM64E = 2;
const ARCHITECTURES: Partial<Record<number, Architecture>> = { [CPU_X86_64]: "x86_64", [CPU_ARM64]: "aarch64" };
const HEADER_SIZE = 32, LC_SEGMENT_64 = 0x19, LC_CODE_SIGNATURE = 0x1d;
const EMBEDDED_SIGNATURE = 0xfade0cc0, CODE_DIRECTORY = 0xfade0c02, ENTITLEMENTS = 0xfade7171;
const CS_RESTRICT = 0x800, CS_REQUIRE_LV = 0x2000, CS_RUNTIME = 0x10000;
/** A Java class has a fat file's magic, and then a version from 45 up. */
const MOST_SLICES = 30;
const MOST_BYTES = 1024 * 1024;

/** One image for each architecture. None for a file that is no 64-bit Mach-O, or is malformed. */
export function readImages(read: ReadAt): Image[] {
  const view = (offset: number, length: number): DataView => {
    const bytes = read(offset, Math.min(length, MOST_BYTES));
    return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  };
  try {
    return sliceOffsets(view(0, 4096)).flatMap((start) => readImage((at, length) => view(start + at, length)) ?? []);
  } catch (error) {
    if (error instanceof RangeError) return [];
    throw error;
  }
}

type ViewAt = (offset: number, length: number) => DataView;

function sliceOffsets(head: DataView): number[] {
  const magic = head.getUint32(0), length = head.getUint32(4);
  if ((magic !== FAT && magic !== FAT_64) || length > MOST_SLICES) return [0];
  if (magic === FAT) return Array.from({ length }, (_, index) => head.getUint32(16 + 20 * index));
  return Array.from({ length }, (_, index) => Number(head.getBigUint64(16 + 32 * index)));
}

function readImage(view: ViewAt): Image | undefined {
  const header = view(0, HEADER_SIZE);
  if (header.getUint32(0, true) !== MACH_O_64) return undefined;
  const cpu = header.getUint32(4, true), isArm64e = cpu === CPU_ARM64 && header.getUint8(8) === SUBTYPE_ARM64E;
  const image: Image = { architecture: isArm64e ? undefined : ARCHITECTURES[cpu], isArm64e, hasRestrictSegment: false };
  const commands = view(HEADER_SIZE, header.getUint32(20, true));
  for (let at = 0; at < commands.byteLength; at += Math.max(commands.getUint32(at + 4, true), 8)) {
    const command = commands.getUint32(at, true);
    if (command === LC_SEGMENT_64 && textOf(commands, at + 8, 16).startsWith("__RESTRICT\0")) {
      image.hasRestrictSegment = true;
    }
    if (command === LC_CODE_SIGNATURE) image.signature = readSignature(view, commands.getUint32(at + 8, true));
  }
  return image;
}

/** Unlike the headers, a signature is big-endian. */
function readSignature(view: ViewAt, start: number): Signature | undefined {
  const index = view(start, 4096);
  if (index.getUint32(0) !== EMBEDDED_SIGNATURE) return undefined;
  let flags = 0, isApples = false, plist = "";
  for (let blob = 0; blob < index.getUint32(8); blob++) {
    const at = start + index.getUint32(16 + 8 * blob), head = view(at, 40), magic = head.getUint32(0);
    if (magic === CODE_DIRECTORY) [flags, isApples] = [head.getUint32(12), head.getUint8(38) !== 0];
    if (magic === ENTITLEMENTS) plist = textOf(view(at, head.getUint32(4)), 8, MOST_BYTES);
  }
  const granted = plist.replace(/<!--[^]*?-->/g, "").matchAll(/<key>([^<]*)<\/key>\s*<true\s*\/>/g);
  return {
    isHardened: (flags & CS_RUNTIME) !== 0,
    isRestricted: (flags & CS_RESTRICT) !== 0,
    validatesLibraries: (flags & CS_REQUIRE_LV) !== 0,
    isApples,
    entitlements: Array.from(granted, ([, key]) => key),
  };
}

function textOf({ buffer, byteOffset, byteLength }: DataView, at: number, most: number): string {
  return new TextDecoder().decode(new Uint8Array(buffer, byteOffset, byteLength).subarray(at, at + most));
}
