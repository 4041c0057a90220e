/// <reference path="sandbox.d.ts" />
// The helpers that every script loads from the collection's variable `kit`.
// A comment takes whole lines here, since those are dropped.
/** @param {Postman} pm @param {ReadResponse} read */
(pm, read) => {
  /** @type {State} */
  let state = JSON.parse(String(pm.variables.get("kit.state") ?? "null")) ?? fresh("");
  let statusHeld = true;
  /** @type {Answer | undefined} */
  let answer;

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
    private: (name, standIn) => String(pm.variables.get(`${state.test}.${name}`) ?? "") || standIn,
    origin: () => variable("baseUrl").replace(/^((?:\w+:\/\/)?[^/]*).*/, "$1"),
    random: (_, length, base) => random(length, base),
    uuid: () => [random(8, 16), random(4, 16), `4${random(3, 16)}`, `a${random(3, 16)}`, random(12, 16)].join("-"),
    basic: (_, user, password) => Buffer.from(`${join(user)}:${join(password)}`).toString("base64"),
    column: (_, name, otherwise) => String(pm.iterationData.get(name) ?? join(otherwise)),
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

  /** @param {string} mark */
  function escaped(mark) {
    return `%${mark.charCodeAt(0).toString(16).toUpperCase()}`;
  }

  /** @param {string} text */
  function segment(text) {
    return /^\.\.?$/.test(text) ? fail("a value would lead out of its path") : encodeURIComponent(text).replace(/[!'()*]/g, escaped);
  }

  /** @type {Record<string, (text: string) => string>} */
  const encoders = {
    url: segment,
    path: (text) => text.split("/").map(segment).join("/"),
    json_string: (text) => JSON.stringify(text).slice(1, -1).replaceAll("{", "\\u007b"),
    json_literal: (text) => (/^(-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?|true|false|null)$/.test(text) ? text : `"${encoders.json_string(text)}"`),
    xml: (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll('"', "&quot;").replaceAll("'", "&apos;"),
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

  function response() {
    return (answer ??= read(pm.response.text(), pm.response.headers.all()));
  }

  /** @param {string} pointer @param {string | Parts} expected @param {(text: string) => string} essence */
  function expectField(pointer, expected, essence) {
    if (!statusHeld) return;
    pm.test(`field ${pointer}`, () => {
      const [wanted, actual] = [typeof expected === "string" ? expected : join(expected), response().fields(pointer)];
      const shown = actual.slice(0, 5).map((text) => JSON.stringify(text)).join(", ") || "nothing";
      if (!actual.map(essence).includes(essence(wanted))) fail(`${pointer}: expected ${JSON.stringify(wanted)}, got ${shown}`);
    });
  }

  function keepNewCookies() {
    for (const [pair, ...rest] of state.jar ? response().cookies : []) {
      const attribute = (/** @type {string} */ wanted) => rest.find(([key]) => key?.toLowerCase() === wanted)?.[1];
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
      const actual = response().mediaType ?? "none";
      if (statusHeld) pm.test(`content type is ${expected}`, () => actual === expected || fail(`content type: expected ${expected}, got ${actual}`));
    },

    /** @param {Shape} shape */
    shape(shape) {
      const found = statusHeld ? response().departures(shape) : [];
      if (statusHeld) pm.test("body keeps its shape", () => found.length === 0 || fail(found.slice(0, 5).join("; ")));
    },

    /** @param {string} pointer @param {string | Parts} expected */
    field(pointer, expected) {
      expectField(pointer, expected, (text) => text);
    },

    /** @param {string} pointer @param {string} expected */
    words(pointer, expected) {
      expectField(pointer, expected, (text) => text.split(/[\s,]+/).filter(Boolean).sort().join(" "));
    },

    /** @param {string} name @param {string} place @param {QueryOptions} options */
    capture(name, place, options = {}) {
      if (!statusHeld) return;
      pm.test(`has ${name}`, () => {
        const sought = options.lookup ? join(options.lookup[0]) : "";
        const ifMissing = options.part?.[0] === "name" ? place.replace(/^\w+:/, "") : "";
        const found = response().find(place, options, sought, state.jar ?? []) ?? (options.optional ? ifMissing : undefined);
        const expected = options.lookup ? `one item with ${JSON.stringify(sought)}` : "a value";
        state.values[name] = found ?? fail(`${place}: expected ${expected}, got nothing`);
      });
      save();
    },

    unknown() {
      pm.test("has only assertions that this script knows", () => fail("generate the collection again"));
    },
  };
};
