// Calls to Walhouse's API, and the token that they need.

const PATIENCE_MILLIS = 20_000;
const TOKEN = 'walhouse-token';

export function keepToken(token) {
  // A header takes only bytes, so anything but ASCII is percent-encoded, as `walhouse status` does.
  const escape = (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
  sessionStorage.setItem(TOKEN, /^[ -~]*$/.test(token) ? token : encodeURIComponent(token).replace(/[!'()~]/g, escape));
}

// Returns whether there was one.
export function forgetToken() {
  const token = sessionStorage.getItem(TOKEN);
  sessionStorage.removeItem(TOKEN);
  return token != null;
}

// An error has a status if Walhouse itself has answered.
export async function call(path, method = 'GET') {
  const token = sessionStorage.getItem(TOKEN);
  const response = await fetch(`api/${path}`, {
    method,
    headers: {'X-Requested-With': 'walhouse', ...(token && {Authorization: `Bearer ${token}`})},
    signal: AbortSignal.timeout(PATIENCE_MILLIS),
  }).catch(() => {
    throw new Error('Walhouse does not answer.');
  });
  const body = await response.json().catch(() => null);
  if (response.ok && body) return body;
  throw body?.error
    ? Object.assign(new Error(body.error), {status: response.status})
    : new Error(`A proxy has answered with status ${response.status} in place of Walhouse.`);
}
