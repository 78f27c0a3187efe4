// The gateway as an operator reaches it: trusted under `dev`, and with a token anywhere else.

import { Code, Socket, hasCode } from "./socket.js";
import { sleep } from "./timing.js";

/** @typedef {import("./socket.js").Method} Method */
/** @typedef {(reason: string, check: (token: string) => Promise<unknown>) => Promise<string>} AskForToken */

const STORAGE_KEY = "worldkeep.token";
const RETRY_MS = 250;

/** Fires "change" when the connection or the operator does. */
export class Gateway extends EventTarget {
  socket = new Socket();
  /** Whether the gateway takes the page for a game server and an operator. */
  isDev = false;
  isAdmitted = false;
  #token = "";
  #askForToken;
  #admitted;

  /** @param {AskForToken} askForToken */
  constructor(askForToken) {
    super();
    this.#askForToken = askForToken;
    this.socket.addEventListener("change", () => this.dispatchEvent(new Event("change")));
    this.#admitted = this.#admit("");
  }

  /** The token's subject, for show. The gateway has checked it. */
  get operator() {
    try {
      const claims = atob(this.#token.split(".")[1].replaceAll("-", "+").replaceAll("_", "/"));
      return String(JSON.parse(new TextDecoder().decode(Uint8Array.from(claims, (c) => c.charCodeAt(0)))).sub);
    } catch {
      return "";
    }
  }

  /**
   * Waits while the operator is asked for a token.
   * @template {Method} M
   * @param {M} method @param {import("./socket.js").Request<M>} message
   */
  async call(method, message) {
    for (;;) {
      await this.#admitted;
      const token = this.#token;
      try {
        return await this.socket.call(method, token, message);
      } catch (error) {
        this.#notice(error, token);
        // A call that was refused for its token did not run, so it is safe to send with the next one.
        if (!hasCode(error, Code.UNAUTHENTICATED) || (this.isAdmitted && token === this.#token)) throw error;
      }
    }
  }

  /**
   * @param {import("./socket.js").Listener<V1.PlayResponse>} listener
   * @returns {import("./socket.js").Stream<V1.PlayRequest>}
   */
  play({ onMessage, onEnd }) {
    const token = this.#token;
    return this.socket.open(
      "WorldService/Play",
      token,
      {},
      {
        onMessage,
        onEnd: (error) => {
          this.#notice(error, token);
          onEnd(error);
        },
      },
    );
  }

  signOut() {
    sessionStorage.removeItem(STORAGE_KEY);
    location.reload();
  }

  /** @param {unknown} error @param {string} token */
  #notice(error, token) {
    if (!hasCode(error, Code.UNAUTHENTICATED) || token !== this.#token || !this.isAdmitted) return;
    sessionStorage.removeItem(STORAGE_KEY);
    this.#admitted = this.#admit(/** @type {Error} */ (error).message);
    this.dispatchEvent(new Event("change"));
  }

  /** @param {string} reason Why the last token is no good, if there was one. */
  async #admit(reason) {
    this.isAdmitted = false;
    let token = "";
    this.isDev = !(await this.#objection(""));
    if (!this.isDev) {
      token = sessionStorage.getItem(STORAGE_KEY) ?? "";
      const objection = token ? await this.#objection(token) : reason;
      if (!token || objection) token = await this.#askForToken(objection, (typed) => this.#check(typed));
      sessionStorage.setItem(STORAGE_KEY, token);
    }
    this.#token = token;
    this.isAdmitted = true;
    this.dispatchEvent(new Event("change"));
  }

  /** Only an operator may ask this. @param {string} token */
  #check(token) {
    return this.socket.call("AdminService/GetStatus", token, {});
  }

  /** Why the gateway refuses a token; empty if it does not. @param {string} token */
  async #objection(token) {
    for (;;) {
      try {
        await this.#check(token);
        return "";
      } catch (error) {
        if (hasCode(error, Code.UNAUTHENTICATED, Code.PERMISSION_DENIED)) return /** @type {Error} */ (error).message;
        await sleep(RETRY_MS);
      }
    }
  }
}
