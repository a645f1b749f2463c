//! The report's page in a real Chromium, which is driven over its DevTools pipe.

mod common;
use common::{corpus, plumb};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

const MARKUP: &str = "<img src=x onerror=alert(1)><script>document.title='run'<b>";

struct Browser {
    process: Child,
    answers: BufReader<ChildStdout>,
    session: Option<Value>,
    calls: u64,
}

impl Browser {
    fn open(page: &Path, profile: &Path) -> Self {
        // Its sandbox does not work for root.
        let start = "[ \"$(id -u)\" -ne 0 ] || set -- --no-sandbox
                     exec \"${CHROMIUM:-chromium-headless-shell}\" \"$@\" --headless --disable-gpu --disable-background-networking \
                     --remote-debugging-pipe --user-data-dir=\"$0\" 3<&0 4>&1 >/dev/null 2>&1";
        let mut process = Command::new("sh")
            .args(["-c", start])
            .arg(profile)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut browser =
            Self { answers: BufReader::new(process.stdout.take().unwrap()), process, session: None, calls: 0 };
        browser.call(
            "Browser.grantPermissions",
            json!({"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]}),
        );
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        browser.session = Some(
            browser.call("Target.attachToTarget", json!({"targetId": target, "flatten": true}))["sessionId"].take(),
        );
        browser.call("Emulation.setFocusEmulationEnabled", json!({"enabled": true}));
        browser.call("Page.navigate", json!({"url": format!("file://{}", page.display())}));
        browser.evaluate("document.readyState == 'complete' || new Promise(done => addEventListener('load', done))");
        browser
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut request = json!({"id": self.calls, "method": method, "params": params});
        self.session.iter().for_each(|session| request["sessionId"] = session.clone());
        write!(self.process.stdin.as_ref().unwrap(), "{request}\0").unwrap();
        let messages =
            (&mut self.answers).split(0).map(|message| serde_json::from_slice::<Value>(&message.unwrap()).unwrap());
        let mut answer = { messages }
            .find(|message| message["id"] == self.calls)
            .expect("Chromium has ended; `scripts/setup --dev` installs it");
        assert!(answer["error"].is_null() && answer["result"]["exceptionDetails"].is_null(), "{answer}");
        answer["result"].take()
    }

    fn evaluate(&mut self, expression: &str) -> Value {
        let params =
            json!({"expression": expression, "returnByValue": true, "awaitPromise": true, "userGesture": true});
        self.call("Runtime.evaluate", params)["result"]["value"].take()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        drop(self.process.wait());
    }
}

#[test]
fn the_page_shows_markup_as_text_is_filtered_fits_a_phone_and_copies_the_draft() {
    let (folder, out) = (tempfile::tempdir().unwrap(), format!("out {MARKUP} & \"more\""));
    plumb(folder.path(), &["fuzz", "--seed", "1", "--cases", "30", "--out", &out]);
    std::fs::write(folder.path().join("b.mlir"), corpus("crashes/subview-dropped-dims")).unwrap();
    plumb(folder.path(), &["triage", "b.mlir", "--out", &out]);
    let symbol = format!("@\"</textarea></pre>{MARKUP}\"");
    let source = corpus("faults/affine-fusion-two-handles-to-one-global");
    let global = source.split_whitespace().find(|word| word.starts_with('@')).unwrap();
    std::fs::write(folder.path().join("a.mlir"), source.replace(&format!("{global} "), &format!("{symbol} "))).unwrap();
    let marked = plumb(folder.path(), &["triage", "--json", "a.mlir", "--out", &out]).json();
    let known = json!([{"id": marked["id"], "link": format!("javascript:{MARKUP}")}]);
    std::fs::write(folder.path().join("known.json"), known.to_string()).unwrap();
    let report = plumb(folder.path(), &["report", "--json", &out, "--known", "known.json", "--out", "page"]).json();
    let findings = report["findings"].as_array().unwrap();
    let causes = report["causes"].as_array().unwrap();
    let new = causes.iter().filter(|own| own["standing"] == "new").count();

    let mut browser =
        Browser::open(&folder.path().join(report["html"].as_str().unwrap()), &folder.path().join("profile"));
    browser.evaluate("document.querySelectorAll('details').forEach(own => own.open = true)");
    let ids = browser.evaluate("[...document.querySelectorAll('details')].map(own => own.id)");
    assert_eq!(ids, Value::from_iter(findings.iter().map(|own| own["id"].clone())));
    assert!(new > 0 && browser.evaluate("document.querySelectorAll('#new .cause').length") == new);
    assert_eq!(browser.evaluate("document.title"), format!("{new} new causes · mlir-plumb"));
    assert_eq!(
        browser.evaluate("document.querySelectorAll('img, main b, main script, [src], [href^=java]').length"),
        0
    );
    assert_eq!(
        browser.evaluate("[...document.querySelectorAll('polyline')].filter(own => own.getBBox().height > 100).length"),
        4
    );

    let card = format!("document.getElementById({})", marked["id"]);
    let text = browser.evaluate(&format!("{card}.innerText"));
    assert!(text.as_str().is_some_and(|text| text.contains(&symbol) && text.contains(&out)), "{text}");
    assert_eq!(
        browser.evaluate(&format!("['.op', '.gone', '.added'].every(kind => {card}.querySelector(kind))")),
        true
    );
    let copied = browser.evaluate(&format!("{card}.querySelector('button').click(); navigator.clipboard.readText()"));
    assert_eq!(
        copied,
        std::fs::read_to_string(folder.path().join(marked["dir"].as_str().unwrap()).join("issue.md")).unwrap()
    );

    let mut left_by = |field: &str, value: &str| {
        browser.evaluate(&format!(
            "(field => {{ field.value = {}; field.dispatchEvent(new Event('input', {{bubbles: true}}));
               const left = [...document.querySelectorAll('details')].filter(own => own.checkVisibility());
               field.value = ''; return left.map(own => own.id) }})(document.getElementById('{field}'))",
            Value::from(value)
        ))
    };
    let with = |key: &str, value: &str| {
        Value::from_iter(findings.iter().filter(|own| own[key] == value).map(|own| own["id"].clone()))
    };
    assert_eq!(left_by("search", "ONERROR get_global"), json!([marked["id"]]));
    assert_eq!(left_by("search", "no such words"), json!([]));
    assert_eq!(left_by("verdict", "new-ub"), with("verdict", "new-ub"));
    assert_eq!(left_by("pass", "affine-loop-fusion"), with("pass", "affine-loop-fusion"));
    assert_eq!(left_by("search", ""), ids);

    for width in [320, 768, 2560] {
        browser.call(
            "Emulation.setDeviceMetricsOverride",
            json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false}),
        );
        assert!(browser.evaluate("document.documentElement.scrollWidth").as_u64() <= Some(width), "at {width}");
    }

    let junit = Value::from(std::fs::read_to_string(folder.path().join("page/junit.xml")).unwrap());
    let counts = format!(
        "(xml => ['parsererror', 'failure', 'skipped'].map(name => xml.querySelectorAll(name).length))(new DOMParser().parseFromString({junit}, 'text/xml'))"
    );
    assert_eq!(browser.evaluate(&counts), json!([0, new, causes.len() - new]));
}
