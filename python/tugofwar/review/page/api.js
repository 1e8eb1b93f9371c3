// Requests to the server. Their addresses are relative to the page's, which holds the token.

// Judgements: the seconds before a request is given up, and before a failed one is tried again.
const [TIMEOUT, RETRY] = [30, 0.5];

export class Refusal extends Error {
  constructor(status, text) {
    super(text);
    this.status = status;
  }
}

export async function request(path, options = {}, seconds = TIMEOUT) {
  const response = await fetch(`api/${path}`, { ...options, signal: AbortSignal.timeout(1000 * seconds) });
  if (!response.ok) throw new Refusal(response.status, await response.text());
  return response;
}

export async function get(path, query = {}) {
  return (await request(`${path}?${new URLSearchParams(query)}`)).json();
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
