// One WebSocket to the gateway that served the page. It carries every call, and reconnects by itself.

/** The gRPC status codes that the console tells apart. */
export const Code = Object.freeze({
  PERMISSION_DENIED: 7,
  RESOURCE_EXHAUSTED: 8,
  UNAVAILABLE: 14,
  UNAUTHENTICATED: 16,
});

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 4000;
/** Longer than a gateway holds a call for a region that has no shard. */
const SILENCE_MS = 25_000;

export class CallError extends Error {
  /** @param {number} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** @param {unknown} error @param {...number} codes */
export const hasCode = (error, ...codes) => error instanceof CallError && codes.includes(error.code);

/** @typedef {keyof V1.Methods} Method */
/** @template {Method} M @typedef {V1.Methods[M]["request"]} Request */
/** @template {Method} M @typedef {V1.Methods[M]["response"]} Response */
/**
 * @template Message
 * @typedef {{ onMessage(message: Message): void, onEnd(error?: CallError): void }} Listener
 */
/** @template Message @typedef {{ send(message: Message): void, end(): void, cancel(): void }} Stream */

/** Fires "change" when it opens or closes. */
export class Socket extends EventTarget {
  /** @type {WebSocket | undefined} */
  #wire;
  /** @type {Map<number, Listener<any>>} */
  #calls = new Map();
  #lastCall = 0;
  #retryMs = FIRST_RETRY_MS;
  #silence = 0;

  constructor() {
    super();
    this.#connect();
  }

  get isOpen() {
    return this.#wire?.readyState === WebSocket.OPEN;
  }

  /**
   * Opens a call. Unless it is cancelled, `onEnd` is called once, and never before this returns.
   * @template {Method} M
   * @param {M} method @param {string} token @param {Request<M>} message @param {Listener<Response<M>>} listener
   * @returns {Stream<Request<M>>}
   */
  open(method, token, message, listener) {
    const call = ++this.#lastCall;
    this.#calls.set(call, listener);
    /** @param {object} frame */
    const send = (frame) => {
      if (!this.isOpen || !this.#calls.has(call)) return;
      this.#wire?.send(JSON.stringify({ call, ...frame }));
    };
    send({ method: `worldkeep.v1.${method}`, token: token || undefined, message });
    if (this.isOpen) this.#silence ||= setTimeout(() => this.#lose(), SILENCE_MS);
    else queueMicrotask(() => this.#end(call, lost()));
    return {
      send: (next) => send({ message: next }),
      end: () => send({ end: true }),
      cancel: () => {
        send({ cancel: true });
        this.#calls.delete(call);
      },
    };
  }

  /**
   * A call with one request and one response.
   * @template {Method} M
   * @param {M} method @param {string} token @param {Request<M>} message
   * @returns {Promise<Response<M>>}
   */
  call(method, token, message) {
    return new Promise((resolve, reject) => {
      /** @type {Response<M>} */
      let response;
      const stream = this.open(method, token, message, {
        onMessage: (received) => (response = received),
        onEnd: (error) => (error ? reject(error) : resolve(response)),
      });
      // Its request is a stream, and it answers once that has ended.
      if (method === "AdminService/Audit") stream.end();
    });
  }

  #connect() {
    const url = new URL("socket", location.href);
    url.protocol = url.protocol.replace("http", "ws");
    const wire = (this.#wire = new WebSocket(url));
    wire.onopen = () => {
      this.#retryMs = FIRST_RETRY_MS;
      this.dispatchEvent(new Event("change"));
    };
    wire.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    wire.onclose = () => this.#lose();
  }

  /** @param {{ call: number, message?: object, status?: V1.Failure }} frame */
  #receive({ call, message, status }) {
    this.#stopWaiting();
    if (status) this.#end(call, status.code ? new CallError(status.code, status.message ?? "") : undefined);
    else this.#calls.get(call)?.onMessage(message ?? {});
  }

  /** @param {number} call @param {CallError} [error] */
  #end(call, error) {
    const listener = this.#calls.get(call);
    this.#calls.delete(call);
    listener?.onEnd(error);
  }

  #stopWaiting() {
    clearTimeout(this.#silence);
    this.#silence = 0;
  }

  #lose() {
    if (!this.#wire) return;
    this.#wire.onclose = this.#wire.onmessage = null;
    this.#wire.close();
    this.#wire = undefined;
    this.#stopWaiting();
    for (const call of [...this.#calls.keys()]) this.#end(call, lost());
    this.dispatchEvent(new Event("change"));
    setTimeout(() => this.#connect(), this.#retryMs);
    this.#retryMs = Math.min(this.#retryMs * 2, LAST_RETRY_MS);
  }
}

const lost = () => new CallError(Code.UNAVAILABLE, "there is no connection to the gateway");
