// What the engine has of the web platform. Leave this file out where the typings of the DOM or of Node are in use.

/** As in a browser, but it cannot be changed. */
declare class URL {
  constructor(text: string | URL, base?: string | URL);
  static canParse(text: string | URL, base?: string | URL): boolean;
  readonly href: string;
  readonly origin: string;
  readonly protocol: string;
  readonly username: string;
  readonly password: string;
  readonly host: string;
  readonly hostname: string;
  readonly port: string;
  readonly pathname: string;
  readonly search: string;
  readonly hash: string;
  readonly searchParams: Iterable<[string, string]> & {
    get(name: string): string | null;
    getAll(name: string): string[];
    has(name: string): boolean;
  };
  toJSON(): string;
}

declare class TextDecoder {
  constructor(label?: "utf-8" | "utf8");
  decode(input?: ArrayBuffer | ArrayBufferView): string;
}

declare class TextEncoder {
  encode(text?: string): Uint8Array;
}
