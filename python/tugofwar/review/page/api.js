// Requests to the server. Addresses are relative, and so carry the token.

export class Refusal extends Error {
  constructor(status, text) {
    super(text);
    this.status = status;
  }
}

export async function request(path, options = {}, seconds = 30) {
  const response = await fetch(`api/${path}`, { ...options, signal: AbortSignal.timeout(1000 * seconds) });
  if (!response.ok) throw new Refusal(response.status, await response.text());
  return response;
}

export async function get(path, query = {}) {
  return (await request(`${path}?${new URLSearchParams(query)}`)).json();
}

export const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));

// Runs one call at a time. If it is asked for meanwhile, it runs once more afterwards. A failed
// call is dropped: the connection's watcher shows that, and asks for everything again.
export function coalesced(call) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      await call().catch(console.warn);
    }
    running = false;
  };
}
