/** A server that was started with `--listen`. */

import * as http from "node:http";
import * as https from "node:https";
import { urlToHttpOptions } from "node:url";
import { requestText, resultOf, type Transport } from "./transport.js";

export interface RemoteOptions {
  url: string;
  /** Default: $SCARC_SERVE_TOKEN. */
  token?: string;
}

export class Remote implements Transport {
  readonly #client: typeof http | typeof https;
  readonly #agent: http.Agent;
  readonly #options: http.RequestOptions;

  constructor({ url, token = process.env.SCARC_SERVE_TOKEN }: RemoteOptions, timeoutMs: number) {
    const target = new URL(url);
    this.#client = target.protocol === "https:" ? https : http;
    this.#agent = new this.#client.Agent({ keepAlive: true, timeout: timeoutMs });
    const headers: http.OutgoingHttpHeaders = { "content-type": "application/json" };
    if (token) headers.authorization = `Bearer ${token.trim()}`;
    this.#options = { ...urlToHttpOptions(target), method: "POST", headers, agent: this.#agent };
  }

  async request(method: string, params: string): Promise<unknown> {
    return resultOf(await this.#post(requestText(method, params)));
  }

  async close(): Promise<void> {
    this.#agent.destroy();
  }

  #post(body: string): Promise<string> {
    return new Promise((resolve, reject) => {
      const request = this.#client.request(this.#options, (response) => {
        let text = "";
        response.setEncoding("utf8").on("error", reject);
        response.on("data", (chunk: string) => (text += chunk));
        response.on("end", () => {
          if (response.statusCode === 200) resolve(text);
          else reject(new Error(`HTTP ${response.statusCode}: ${text.slice(0, 200)}`));
        });
      });
      request.on("timeout", () => request.destroy(new Error("it gave no answer in time")));
      request.on("error", (error: NodeJS.ErrnoException) => {
        // The server closed an idle connection just then. Every call has an id, so none counts twice.
        if (request.reusedSocket && error.code === "ECONNRESET") resolve(this.#post(body));
        else reject(error);
      });
      request.end(body);
    });
  }
}
