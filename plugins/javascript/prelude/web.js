// The parts of the web platform that rules, and the libraries that they bundle, most often expect.

const URL_PARTS = "href origin protocol username password host hostname port pathname search hash".split(" ");

/** @param {string} text */
const fromQuery = (text) =>
  text.replaceAll("+", " ").replace(/(%[0-9a-f]{2})+/gi, (run) => host("decode", run.split("%").slice(1).map((hex) => parseInt(hex, 16))));

/** @param {string} search */
function searchParamsOf(search) {
  const members = search.slice(1).split("&").filter(Boolean);
  const pairs = members.map((member) => [member.split("=")[0], member.split("=").slice(1).join("=")].map(fromQuery));
  /** @param {string} name */
  const getAll = (name) => pairs.filter(([key]) => key === name).map(([, value]) => value);
  return {
    getAll,
    get: (/** @type {string} */ name) => getAll(name)[0] ?? null,
    has: (/** @type {string} */ name) => getAll(name).length > 0,
    [Symbol.iterator]: () => pairs.values(),
  };
}

/**
 * @param {unknown} text
 * @param {unknown} base
 * @returns {string[] | undefined}
 */
const urlParts = (text, base) => host("parseUrl", String(text).toWellFormed(), base === undefined ? undefined : String(base).toWellFormed());

Object.assign(globalThis, {
  URL: class URL {
    /** @type {string[]} */
    #parts;

    static {
      // A setter that did nothing would let a rule believe that it had changed the address.
      const set = () => {
        throw new TypeError("a URL cannot be changed here; make a new one");
      };
      URL_PARTS.forEach((name, index) => {
        /** @this {URL} */
        function get() {
          return this.#parts[index];
        }
        Object.defineProperty(this.prototype, name, { get, set });
      });
    }

    /** @param {[unknown, unknown]} given */
    constructor(...[text, base]) {
      const parts = urlParts(text, base);
      if (!parts) throw new TypeError(`Invalid URL: ${text}`);
      this.#parts = parts;
    }

    /** @param {[unknown, unknown]} given */
    static canParse(...[text, base]) {
      return urlParts(text, base) != null;
    }

    get searchParams() {
      return searchParamsOf(this.#parts[URL_PARTS.indexOf("search")]);
    }

    toString() {
      return this.#parts[0];
    }

    toJSON() {
      return this.#parts[0];
    }
  },

  TextDecoder: class {
    encoding = "utf-8";

    constructor(label = "utf-8") {
      if (!/^utf-?8$/i.test(label)) throw new RangeError("only UTF-8 can be decoded");
    }

    /** @param {ArrayBuffer | ArrayBufferView} input */
    decode(input = new ArrayBuffer(0)) {
      const bytes = ArrayBuffer.isView(input) ? new Uint8Array(input.buffer, input.byteOffset, input.byteLength) : new Uint8Array(input);
      return host("decode", [...bytes]).replace(/^\ufeff/, "");
    }
  },

  TextEncoder: class {
    encoding = "utf-8";

    encode(text = "") {
      return new Uint8Array(host("encode", String(text).toWellFormed()));
    }
  },
});
