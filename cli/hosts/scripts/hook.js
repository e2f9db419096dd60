import { execFile } from "node:child_process";

// Runs `mnemolog hook NAME` and resolves to its context, or to "" whatever goes wrong.
function hook(name, input) {
  return new Promise((resolve) => {
    const options = { timeout: TIMEOUT_MS, killSignal: "SIGKILL", windowsHide: true };
    const payload = JSON.stringify(input);
    const child = execFile(PROGRAM, ["hook", name, "--host", HOST], options, (error, stdout) => {
      try {
        const { context } = JSON.parse(stdout);
        resolve(!error && typeof context === "string" ? context : "");
      } catch {
        resolve("");
      }
    });
    child.stdin.on("error", () => {}); // it may exit without reading
    child.stdin.end(payload);
  }).catch(() => "");
}

// Memory is an aid: no fault of ours may reach the host.
function guarded(handler) {
  return async (...args) => {
    try {
      return await handler(...args);
    } catch {
      return undefined;
    }
  };
}
