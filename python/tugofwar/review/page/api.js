// Requests to the server. Their addresses are relative to the page's, which holds the token.

// Judgements: the seconds before a request is given up, and before a failed one is tried again.
const [TIMEOUT, RETRY] = [30, 0.5];

export class Refusal extends Error {
  constructor(status, text) {
    super(text);
    this.status = status;
  }
}

// Who labels on this page. It stands in the address, so that a reload or a bookmark keeps it.
// With none, the server takes the name that it was started with.
export const annotator = new URLSearchParams(location.search).get("by") ?? "";

export async function request(path, { query, ...options } = {}, seconds = TIMEOUT) {
  const response = await fetch(`api/${path}?${new URLSearchParams({ ...query, by: annotator })}`, { ...options, signal: AbortSignal.timeout(1000 * seconds) });
  if (!response.ok) throw new Refusal(response.status, await response.text());
  return response;
}

export async function get(path, query = {}) {
  return (await request(path, { query })).json();
}

export async function post(path, body, seconds = TIMEOUT) {
  return (await request(path, { method: "POST", body: JSON.stringify(body) }, seconds)).json();
}

export const beforeRetry = () => new Promise((resolve) => setTimeout(resolve, 1000 * RETRY));

// Wraps `call` so that it runs once at a time, and once more if it was asked for meanwhile. A failure
// is dropped, since `poll` in main.js shows a lost connection and then asks for everything again.
export function coalesced(call) {
  let [running, isDue] = [false, false];
  return async () => {
    isDue = true;
    if (running) return;
    running = true;
    while (isDue) {
      isDue = false;
      await call().catch(console.warn);
    }
    running = false;
  };
}
