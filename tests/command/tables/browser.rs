//! A headless Chromium, driven through the DevTools protocol on a pair of pipes.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Value,
    calls: u32,
    /// Everything that the browser has said unasked.
    events: Vec<Value>,
    _profile: TempDir,
}

impl Browser {
    /// Runs `chromium`, or the program that `CHROMIUM` names.
    pub fn open(page: &Path) -> Self {
        let profile = TempDir::new().unwrap();
        // The protocol uses descriptors 3 and 4. Root cannot have the sandbox.
        let script = r#"[ "$(id -u)" = 0 ] && set -- --no-sandbox "$@"
            exec "${CHROMIUM:-chromium}" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#;
        let flags = "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run \
            --disable-background-networking --disable-component-update --disable-sync";
        let mut process = Command::new("sh")
            .args(["-c", script, "sh"])
            .args(flags.split(' '))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut browser = Browser {
            replies: BufReader::new(process.stdout.take().unwrap()),
            process,
            session: Value::Null,
            calls: 0,
            events: Vec::new(),
            _profile: profile,
        };
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let tab = json!({ "targetId": target["targetId"], "flatten": true });
        browser.session = browser.call("Target.attachToTarget", tab)["sessionId"].take();
        for domain in ["Page", "Network", "Runtime", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.resize(1280, 800);
        browser.call(
            "Page.navigate",
            json!({ "url": format!("file://{}", page.display()) }),
        );
        while browser.said("Page.loadEventFired").is_empty() {
            let event = browser.receive();
            browser.events.push(event);
        }
        browser
    }

    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.calls += 1;
        let mut call = json!({ "id": self.calls, "method": method, "params": parameters });
        if !self.session.is_null() {
            call["sessionId"] = self.session.clone();
        }
        write!(self.process.stdin.as_ref().unwrap(), "{call}\0").expect("Chromium is installed");
        loop {
            let mut message = self.receive();
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    fn receive(&mut self) -> Value {
        let mut bytes = Vec::new();
        self.replies.read_until(0, &mut bytes).unwrap();
        assert_eq!(
            bytes.pop(),
            Some(0),
            "Chromium is not installed, or has stopped"
        );
        serde_json::from_slice(&bytes).unwrap()
    }

    /// The parameters of each event of one kind so far.
    pub fn said(&self, method: &str) -> Vec<&Value> {
        let events = self.events.iter().filter(|it| it["method"] == method);
        events.map(|it| &it["params"]).collect()
    }

    /// The value of a JavaScript expression, once the page has been drawn.
    pub fn value(&mut self, expression: &str) -> Value {
        let expression = format!("new Promise(requestAnimationFrame).then(() => {expression})");
        let asked =
            json!({ "expression": expression, "returnByValue": true, "awaitPromise": true });
        let mut reply = self.call("Runtime.evaluate", asked);
        assert!(reply["exceptionDetails"].is_null(), "{reply}");
        reply["result"]["value"].take()
    }

    /// The text that each element matching `selector` shows, with its white space made even.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({selector:?})]");
        let texts = format!(r"{all}.map(it => it.innerText.replace(/\s+/g, ' ').trim())");
        serde_json::from_value(self.value(&texts)).unwrap()
    }

    pub fn press(&mut self, key: &str) {
        let (code, text) = match key {
            "Enter" => (13, "\r"),
            "Tab" => (9, ""),
            _ => (0, ""),
        };
        for kind in ["keyDown", "keyUp"] {
            let event =
                json!({ "type": kind, "key": key, "text": text, "windowsVirtualKeyCode": code });
            self.call("Input.dispatchKeyEvent", event);
        }
    }

    /// Replaces the search's text, by keyboard from elsewhere on the page.
    pub fn search(&mut self, text: &str) {
        self.value("document.activeElement.blur()");
        self.press("/");
        self.call("Input.insertText", json!({ "text": text }));
    }

    pub fn click(&mut self, selector: &str) {
        let at = self.value(&format!(
            "document.querySelector({selector:?}).getBoundingClientRect().toJSON()"
        ));
        let [x, y] = ["x", "y"].map(|it| at[it].as_f64().unwrap() + 6.0);
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({ "type": kind, "x": x, "y": y, "button": "left", "clickCount": 1 });
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    pub fn resize(&mut self, width: u32, height: u32) {
        let screen =
            json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", screen);
    }

    pub fn prefer(&mut self, scheme: &str) {
        let features = json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] });
        self.call("Emulation.setEmulatedMedia", features);
    }
}

impl Drop for Browser {
    /// Chromium ends when its pipe is closed.
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        _ = self.process.wait();
    }
}
