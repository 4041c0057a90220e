// The part of Postman's script sandbox that the scripts use.

interface Scope {
  get(name: string): unknown;
}

interface Postman {
  variables: Scope & { set(name: string, value: string): void; unset(name: string): void };
  iterationData: Scope;
  execution: { skipRequest(): void; setNextRequest(id: string): void };
  info: { requestId: string };
  request: {
    url: { getPath(): string; update(url: string): void };
    headers: { upsert(header: { key: string; value: string }): void };
  };
  response: { code: number; stream?: { length: number }; text(): string; headers: { all(): { key: string; value: string }[] } };
  test(name: string, check: () => void): void;
}

declare const Buffer: {
  from(text: string, charset?: string): { toString(encoding: string): string };
};

/** Literals, and lists of a value's name and its encodings. */
type Parts = (string | string[])[];
type Shape = string | [Shape, number?] | { [key: string]: Shape };

interface QueryOptions {
  skip?: number;
  part?: unknown[];
  /** The text to look for, and a field or a distance in tags. */
  lookup?: [Parts, string | number];
  optional?: boolean;
}

/** A response, as response.js reads it. */
interface Answer {
  cookies: string[][][];
  mediaType: string | undefined;
  text: string;
  fields(pointer: string): string[];
  kinds(pointer: string): string[];
  keysOfTexts(): string[];
  departures(shape: Shape): string[];
  find(place: string, options: QueryOptions, sought: string, jar: string[][]): string | undefined;
}

type ReadResponse = (text: string, headers: { key: string; value: string }[]) => Answer;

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
  /** Until when the current step is sent again, if it is being polled. */
  pollsUntil?: number;
}
