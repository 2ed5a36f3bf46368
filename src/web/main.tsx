import { render } from "preact";
import "./styles/tokens.css";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/content.css";
// After the shared styles, so that a page's own rules win.
import { LoginGate } from "./login/login-gate.tsx";
import { App } from "./shell/app.tsx";

render(
  <LoginGate>
    <App />
  </LoginGate>,
  document.body,
);
