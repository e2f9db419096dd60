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

// Tells the `tool` hook of a call. Only a command's output is sent: a file's content is no error.
function toolFields(name, input, output, exitCode) {
  const response = TOOLS[name] === "shell" ? { output, exit_code: exitCode } : {};
  return { tool_name: name, tool_input: input, tool_response: response };
}

const isWatched = (name) => Object.hasOwn(TOOLS, name);
const textPart = (text) => ({ type: "text", text });
const textOf = (parts) => parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
const joined = (...texts) => texts.filter(Boolean).join("\n\n");
