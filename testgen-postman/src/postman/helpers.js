/// <reference path="sandbox.d.ts" />
// The helpers that every script loads from the collection's variable `kit`.
// A comment takes whole lines here, since those are dropped.
/** @param {Postman} pm */
(pm) => {
  // A number is kept as its text behind this mark, so that none is rounded or respelt.
  const NUMBER = "\uf8ff#";
  /** @type {State} */
  let state = JSON.parse(String(pm.variables.get("kit.state") ?? "null")) ?? fresh("");
  let statusHeld = true;
  /** @type {unknown} */
  let parsedBody;

  /** @param {string} test @returns {State} */
  function fresh(test) {
    return { test, started: Date.now(), definitions: {}, values: {}, locals: [] };
  }

  function save() {
    pm.variables.set("kit.state", JSON.stringify(state));
  }

  /** @param {string} message @returns {never} */
  function fail(message) {
    throw new Error(message);
  }

  function forgetLocals() {
    state.locals.splice(0).forEach((name) => pm.variables.unset(name));
  }

  /** @param {string} name */
  function variable(name) {
    return String(pm.variables.get(name) ?? "") || fail(`set ${name} in the environment`);
  }

  /** @param {number} length @param {number} base */
  function random(length, base) {
    const digit = (/** @type {number} */ least) => (least + Math.floor(Math.random() * (base - least))).toString(base);
    return Array.from({ length }, (_, place) => digit(place === 0 ? 1 : 0)).join("");
  }

  /** @type {Record<string, (name: string, ...details: any[]) => string>} */
  const makers = {
    variable,
    origin: () => variable("baseUrl").replace(/^((?:\w+:\/\/)?[^/]*).*/, "$1"),
    random: (_, length, base) => random(length, base),
    uuid: () => [random(8, 16), random(4, 16), `4${random(3, 16)}`, `a${random(3, 16)}`, random(12, 16)].join("-"),
    basic: (_, user, password) => Buffer.from(`${join(user)}:${join(password)}`).toString("base64"),
    column: (name, otherwise) => String(pm.iterationData.get(name) ?? join(otherwise)),
    time(_, offset, format, length) {
      const moment = new Date(state.started + offset);
      const [date, clock] = moment.toISOString().slice(0, -1).split("T");
      /** @type {Record<string, unknown>} */
      const spellings = {
        seconds: Math.floor(moment.getTime() / 1000),
        milliseconds: moment.getTime(),
        http: moment.toUTCString(),
        date,
        clock: clock.padEnd(length, "0").slice(0, length),
      };
      return String(spellings[format]);
    },
  };

  /** @param {string} name @returns {string} */
  function value(name) {
    if (!Object.hasOwn(state.values, name)) {
      const [kind, ...details] = state.definitions[name] ?? fail(`an earlier step did not capture ${name}`);
      state.values[name] = makers[kind](name, ...details);
    }
    return state.values[name];
  }

  /** @param {string} text */
  function segment(text) {
    return /^\.\.?$/.test(text) ? fail("a value would lead out of its path") : encodeURIComponent(text);
  }

  /** @type {Record<string, (text: string) => string>} */
  const encoders = {
    url: segment,
    path: (text) => text.split("/").map(segment).join("/"),
    json_string: (text) => JSON.stringify(text).slice(1, -1).replaceAll("{", "\\u007b"),
    json_literal: (text) => (/^(-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?|true|false|null)$/i.test(text) ? text : `"${encoders.json_string(text)}"`),
    xml: (text) => text.replace(/[<&"'{]/g, (mark) => `&#${mark.charCodeAt(0)};`),
  };

  /** @param {Parts} parts @returns {string} */
  function join(parts) {
    const encoded = (/** @type {string[]} */ [name, ...encodings]) => encodings.reduce((text, encoding) => encoders[encoding](text), value(name));
    return parts.map((part) => (typeof part === "string" ? part : encoded(part))).join("");
  }

  /** @param {Record<string, Parts | Record<string, Parts>>} recipes */
  function locals(recipes) {
    const filled = new Map([["baseUrl", variable("baseUrl").replace(/\/+$/, "")]]);
    for (const [name, recipe] of Object.entries(recipes)) {
      const [[charset, parts]] = Array.isArray(recipe) ? [["", recipe]] : Object.entries(recipe);
      filled.set(name, charset ? Buffer.from(join(parts), charset).toString("base64") : join(parts));
    }
    const cookies = cookieHeader(filled);
    if (cookies) filled.set("kit.cookies", cookies);
    // Braces that are left in a value stay text if their name expands to themselves.
    const shadows = [...filled.values()].flatMap((text) => [...text.matchAll(/\{\{([^{}]*)\}\}/g)]);
    const clash = shadows.some(([, name]) => filled.has(name));
    shadows.forEach(([braced, name]) => filled.set(name, braced));
    return clash ? fail("a header would expand one of this request's variables") : filled;
  }

  function body() {
    const marked = (/** @type {string} */ token) => (token[0] === '"' ? token : `"${NUMBER}${token}"`);
    try {
      return (parsedBody ??= JSON.parse(pm.response.text().replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, marked)));
    } catch {
      return undefined;
    }
  }

  /** @param {unknown} found */
  function kindOf(found) {
    if (typeof found === "string" && found.startsWith(NUMBER)) return "number";
    return found === undefined ? "nothing" : found === null ? "null" : Array.isArray(found) ? "list" : typeof found;
  }

  /** @param {unknown} found */
  function textOf(found) {
    return typeof found === "object" && found !== null ? `(${kindOf(found)})` : String(found).replace(NUMBER, "");
  }

  /** @param {unknown} holder @param {string} key @returns {unknown} */
  function member(holder, key) {
    return typeof holder === "object" && holder !== null ? Object.getOwnPropertyDescriptor(holder, key)?.value : undefined;
  }

  /** @param {string} pointer @param {unknown} start */
  function below(pointer, start) {
    let found = [start];
    for (const key of pointer.split("/").slice(1)) {
      const name = key.replaceAll("~1", "/").replaceAll("~0", "~");
      found = found.flatMap((holder) => (key === "*" && Array.isArray(holder) ? holder : [member(holder, name)]));
    }
    return found.filter((one) => one !== undefined);
  }

  /** @param {string} pointer */
  function at(pointer, start = body()) {
    return below(pointer, start).map(textOf);
  }

  // The value of the one item that shows the text: in a field, or so many tags from its link.
  /** @param {string} place @param {string} text @param {string | number} landmark */
  function lookUp(place, text, landmark) {
    let found;
    if (typeof landmark === "string") {
      const end = place.lastIndexOf("/*") + 2;
      const items = below(place.slice(0, end), body()).filter((item) => at(landmark, item)[0] === text);
      found = items.flatMap((item) => at(place.slice(end), item));
    } else {
      const tags = pm.response.text().split("<");
      const beside = tags.flatMap((tag, index) => (tag.includes(text) ? (tags[index + landmark] ?? []) : []));
      found = beside.flatMap((tag) => /^[\w-]*\d[\w-]*/.exec(tag.split(`/${place}/`)[1] ?? "") ?? []);
    }
    const distinct = [...new Set(found)];
    return distinct.length === 1 ? distinct[0] : fail(`expected one item with ${JSON.stringify(text)}, got ${distinct.length}`);
  }

  /** @param {Shape} shape @param {unknown} found @param {string} pointer @returns {string[]} */
  function departures(shape, found, pointer) {
    const kind = typeof shape === "string" ? shape : Array.isArray(shape) ? "list" : "object";
    const differs = (/** @type {unknown} */ expected, /** @type {unknown} */ actual) => [`${pointer || "the body"}: expected ${expected}, got ${actual}`];
    if (kind === "any" ? found === undefined : kind !== kindOf(found)) return differs(kind === "any" ? "a value" : kind, kindOf(found));
    if (Array.isArray(shape) && Array.isArray(found)) {
      if ((shape[1] ?? found.length) !== found.length) return differs(`${shape[1]} items`, found.length);
      return found.flatMap((item, index) => departures(shape[0], item, `${pointer}/${index}`));
    }
    const members = typeof shape === "string" || Array.isArray(shape) ? [] : Object.entries(shape);
    return members.flatMap(([key, inner]) => departures(inner, member(found, key), `${pointer}/${key}`));
  }

  /** @param {string} pointer @param {string | Parts} expected @param {(text: string) => string} essence */
  function expectField(pointer, expected, essence) {
    if (!statusHeld) return;
    pm.test(`field ${pointer}`, () => {
      const [wanted, actual] = [typeof expected === "string" ? expected : join(expected), at(pointer)];
      const shown = actual.slice(0, 5).map((text) => JSON.stringify(text)).join(", ") || "nothing";
      if (!actual.map(essence).includes(essence(wanted))) fail(`${pointer}: expected ${JSON.stringify(wanted)}, got ${shown}`);
    });
  }

  /** @param {string} name */
  function headers(name) {
    return pm.response.headers.all().filter(({ key }) => key.toLowerCase() === name).map((header) => header.value);
  }

  // For each cookie that the response sets, its name and value, and then its attributes.
  function newCookies() {
    const halves = (/** @type {string} */ part) => /([^=]*)=?(.*)/.exec(part)?.slice(1).map((half) => half.trim()) ?? [];
    return headers("set-cookie").map((text) => text.split(";").map(halves));
  }

  function keepNewCookies() {
    for (const [pair, ...rest] of state.jar ? newCookies() : []) {
      const attribute = (/** @type {string} */ wanted) => rest.find(([key]) => key.toLowerCase() === wanted)?.[1];
      const [age, scope] = [attribute("max-age"), attribute("path") || pm.request.url.getPath().replace(/\/[^/]*$/, "") || "/"];
      const isGone = age ? Number(age) <= 0 : Date.parse(attribute("expires") ?? "") <= Date.now();
      const others = state.jar?.filter(([name, , path]) => name !== pair[0] || path !== scope) ?? [];
      state.jar = isGone ? others : [...others, [pair[0], pair[1], scope]];
    }
  }

  /** @param {Map<string, string>} filled */
  function cookieHeader(filled) {
    if (!state.jar) return "";
    const url = pm.request.url.toString().replace(/\{\{([^{}]*)\}\}/g, (_, name) => filled.get(name) ?? "");
    const asked = `${url.replace(/^(\w+:\/\/)?[^/]*|\?.*/g, "")}/`;
    const fitting = state.jar.filter(([, , path]) => asked.startsWith(path.replace(/\/?$/, "/")));
    return fitting.map(([name, text]) => `${name}=${text}`).join("; ");
  }

  /** @param {string} name */
  function cookie(name) {
    const set = newCookies().reverse().map(([pair]) => pair);
    const lasting = (/** @type {string} */ text) => text.replace(/[\da-f]{16,}|\d+/g, "");
    return [...set, ...(state.jar ?? [])].find(([key]) => key === name) ?? set.find(([key]) => lasting(key) === lasting(name)) ?? [];
  }

  /** @param {string} query @param {string} name */
  function parameter(query, name) {
    const pairs = query.split("&").map((pair) => /([^=]*)=?(.*)/.exec(pair.replaceAll("+", " "))?.slice(1).map(decodeURIComponent));
    return pairs.find((pair) => pair?.[0] === name)?.[1];
  }

  /** @type {Record<string, (name: string, occurrence: number) => string | undefined>} */
  const places = {
    json: (pointer) => at(pointer).find((text) => text !== "null"),
    header: (name) => headers(name).join(", ").replace(/^(Bearer|Token|JWT) +/i, ""),
    cookie: (name) => cookie(name)[1],
    form: (name) => parameter(pm.response.text().trim(), name),
    body: () => pm.response.text(),
    html(name, occurrence) {
      const tags = require("cheerio").load(pm.response.text())("input, meta").toArray().filter((tag) => tag.attribs.name === name);
      return tags.flatMap(({ attribs }) => (attribs.type?.toLowerCase() === "hidden" ? attribs.value : attribs.content) ?? [])[occurrence];
    },
    script(name, occurrence) {
      const assignment = new RegExp(`(?<![\\w-])${name}["']? *[:=] *["']([\\w.:+/=-]{8,})["']`, "g");
      return [...pm.response.text().matchAll(assignment)][occurrence]?.[1];
    },
    link(name, occurrence) {
      const paths = [...pm.response.text().matchAll(/ (?:href|action)=["']([^"'?#]*)/g)].map(([, path]) => path.split("/"));
      const ids = paths.flatMap((segments) => segments.filter((id, index) => segments[index - 1] === name && /^[\w-]+$/.test(id) && /\d/.test(id)));
      return [...new Set(ids)][occurrence];
    },
    xml(name, occurrence) {
      const select = require("cheerio").load(pm.response.text(), { xmlMode: true });
      const isWanted = (/** @type {string} */ full) => !full.startsWith("xmlns") && full.split(":").pop() === name;
      const found = select("*").toArray().flatMap((tag) => {
        const attributes = Object.keys(tag.attribs).filter(isWanted).map((key) => tag.attribs[key]);
        const [first] = isWanted(tag.name) ? tag.children : [];
        const hasText = first?.type === "cdata" || (first?.type === "text" && first.data?.trim());
        return hasText ? [...attributes, first.data ?? select(first).text()] : attributes;
      });
      return found[occurrence];
    },
  };

  /** @type {Record<string, (text: string, ...details: any[]) => string | undefined>} */
  const extractors = {
    unquoted: (text) => text.replace(/^(W\/)?"|"$/g, ""),
    decoded: decodeURIComponent,
    segment: (url, following) => decodeURIComponent(url.split(/[?#]/)[0].split("/").filter(Boolean).at(-1 - following) ?? ""),
    parameter(text, name, relation) {
      const links = [...text.matchAll(/<([^>]*)>[^<]*?rel="?([^",;]*)/g)];
      const url = relation ? (links.find((link) => link[2] === relation)?.[1] ?? "") : text;
      return parameter(url.split("#")[0].replace(/^[^?]*\??/, ""), name);
    },
  };

  return {
    /** @param {string} test */
    begin(test) {
      forgetLocals();
      state = fresh(test);
    },

    // Postman's own jar would pass cookies from one test to the next.
    keepCookies() {
      state.jar = [];
    },

    /** @param {string} name @param {[string, ...unknown[]]} definition */
    define(name, definition) {
      state.definitions[name] = definition;
    },

    // Sets the request's variables. If one has no value, the request fails without being sent.
    /** @param {string} test @param {Record<string, Parts | Record<string, Parts>>} recipes */
    fill(test, recipes) {
      if (!pm.execution?.skipRequest) {
        // Only an empty address keeps an older runner from sending.
        pm.request.url.update("");
        fail("these tests need newman 6.1 or later");
      }
      try {
        forgetLocals();
        if (state.test !== test) fail("run the whole folder, from its first request");
        for (const [name, text] of locals(recipes)) {
          pm.variables.set(name, text);
          state.locals.push(name);
        }
        if (state.locals.includes("kit.cookies")) pm.request.headers.upsert({ key: "Cookie", value: "{{kit.cookies}}" });
        save();
      } catch (error) {
        save();
        pm.test("has what it needs to be sent", () => fail(error instanceof Error ? error.message : String(error)));
        pm.execution.skipRequest();
      }
    },

    /** @param {number[]} statuses */
    status(...statuses) {
      keepNewCookies();
      forgetLocals();
      save();
      const expected = statuses.join(" or ") || "below 400";
      statusHeld = statuses.length ? statuses.includes(pm.response.code) : pm.response.code < 400;
      pm.test(`status is ${expected}`, () => statusHeld || fail(`status: expected ${expected}, got ${pm.response.code}`));
    },

    /** @param {string} expected */
    contentType(expected) {
      const actual = headers("content-type")[0]?.split(";")[0].trim().toLowerCase() ?? "none";
      if (statusHeld) pm.test(`content type is ${expected}`, () => actual === expected || fail(`content type: expected ${expected}, got ${actual}`));
    },

    /** @param {Shape} shape */
    shape(shape) {
      const found = statusHeld ? departures(shape, body(), "") : [];
      if (statusHeld) pm.test("body keeps its shape", () => found.length === 0 || fail(found.slice(0, 5).join("; ")));
    },

    /** @param {string} pointer @param {string | Parts} expected */
    field(pointer, expected) {
      expectField(pointer, expected, (text) => text);
    },

    /** @param {string} pointer @param {string} expected */
    words(pointer, expected) {
      expectField(pointer, expected, (text) => text.split(/[\s,]+/).sort().join(" "));
    },

    /** @param {string} name @param {string} key @param {string} part */
    cookieIfSet(name, key, part) {
      const [actualKey = key, text = ""] = cookie(key);
      state.values[name] = part === "name" ? actualKey : text;
      save();
    },

    // A place may come with how many values of its name to pass over, or with a text and a landmark.
    /** @param {string} name @param {string | [string, number, Parts?, (string | number)?]} where @param {string} [extract] @param {unknown[]} details */
    capture(name, where, extract, ...details) {
      if (!statusHeld) return;
      pm.test(`has ${name}`, () => {
        const [place, occurrence = 0, sought, landmark = ""] = typeof where === "string" ? [where] : where;
        const [kind, key] = /([^:]*):?(.*)/.exec(place)?.slice(1) ?? [];
        const whole = sought ? lookUp(key, join(sought), landmark) : extract === "name" ? cookie(key)[0] : places[kind](key, occurrence);
        const text = whole && extract && extract !== "name" ? extractors[extract](whole, ...details) : whole;
        state.values[name] = text || fail(`${place}: expected a value, got nothing`);
      });
      save();
    },
  };
};
