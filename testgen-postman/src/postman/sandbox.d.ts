// The part of Postman's script sandbox that helpers.js uses.

interface Scope {
  get(name: string): unknown;
}

interface Postman {
  variables: Scope & { set(name: string, value: string): void; unset(name: string): void };
  iterationData: Scope;
  execution: { skipRequest(): void };
  request: {
    url: { getPath(): string; update(url: string): void };
    headers: { upsert(header: { key: string; value: string }): void };
  };
  response: { code: number; text(): string; headers: { all(): { key: string; value: string }[] } };
  test(name: string, check: () => void): void;
}

declare const Buffer: {
  from(text: string, charset?: string): { toString(encoding: string): string };
};

interface Found {
  text(): string;
  toArray(): Tag[];
}

interface Tag {
  name: string;
  type: string;
  data?: string;
  attribs: Record<string, string>;
  children: Tag[];
}

declare function require(name: string): unknown;

declare module "cheerio" {
  export function load(text: string, options?: { xmlMode: boolean }): (what: string | Tag) => Found;
}

/** Literals, and lists of a value's name and its encodings. */
type Parts = (string | string[])[];
type Shape = string | [Shape, number?] | { [key: string]: Shape };

/** What one test keeps between its requests. */
interface State {
  test: string;
  started: number;
  definitions: Record<string, [string, ...unknown[]]>;
  values: Record<string, string>;
  /** The local variables that the last request needed. */
  locals: string[];
  /** Each cookie's name, value and path, if the test keeps cookies. */
  jar?: string[][];
}
