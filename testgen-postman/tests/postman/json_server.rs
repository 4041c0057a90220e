//! Records and replays a real server that numbers its resources 1, 2, 3 and nests them.

use std::process::Command;

use serde_json::{Value, json};
use testbed::{Server, agent, newman};
use testgen_postman::trace_core::{Input, Reader};
use ureq::http::Request;

use crate::{plan, written};

const SESSIONS: u64 = 18;

fn json_server() -> Server {
    Server::start(|home, port| {
        let users = json!([{"id": 1, "nick": "first"}, {"id": 2, "nick": "second"}]);
        std::fs::write(
            home.join("db.json"),
            json!({"users": users, "posts": [], "comments": []}).to_string(),
        )?;
        let mut command = Command::new("json-server");
        command.args(["db.json", "--quiet", "--host", "127.0.0.1", "--port", &port.to_string()]);
        Ok(command)
    })
    .unwrap()
}

struct User<'a> {
    server: &'a Server,
    number: u64,
    log: &'a mut String,
}

impl User<'_> {
    /// Sends a request and logs it. Returns the log's record.
    fn send(&mut self, method: &str, path: &str, body: Value, etag: Option<&str>) -> Value {
        let (url, text) = (
            format!("{}{path}", self.server.url),
            if body.is_null() { String::new() } else { body.to_string() },
        );
        let mut headers = json!({"Content-Type": "application/json", "X-Session-Id": format!("s{}", self.number)});
        etag.into_iter().for_each(|etag| headers["If-None-Match"] = etag.into());
        let request = headers
            .as_object()
            .unwrap()
            .iter()
            .fold(Request::builder().method(method).uri(&url), |request, (name, value)| {
                request.header(name, value.as_str().unwrap())
            });
        let mut response = agent().run(request.body(text).unwrap()).unwrap();
        let answered: Value = response
            .headers()
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_str().unwrap()))
            .collect();
        let answer: Value = serde_json::from_str(&response.body_mut().read_to_string().unwrap())
            .unwrap_or_default();
        let record = json!({
            "time": std::time::UNIX_EPOCH.elapsed().unwrap().as_micros() as u64, "method": method, "url": url, "headers": headers, "body": body,
            "status": response.status().as_u16(), "response_headers": answered, "response_body": answer,
        });
        *self.log += &format!("{record}\n");
        record
    }

    fn create(&mut self, path: &str, body: Value) -> Value {
        self.send("POST", path, body, None)["response_body"]["id"].take()
    }

    fn get(&mut self, path: &str) -> Value {
        self.send("GET", path, Value::Null, None)
    }

    /// Each number takes another way. Many unrelated things are 1, 2 and 3.
    fn visit(&mut self) {
        let number = self.number;
        let (takes, user) = (|divisor: u64| number.is_multiple_of(divisor), 1 + number % 2);
        self.get(&format!("/users/{user}"));
        if number == 7 {
            self.get("/posts/1");
        }
        let post = self.create(
            "/posts",
            json!({"title": format!("{}", number % 3), "userId": user, "stars": 1 + number % 4}),
        );
        let first =
            self.create(&format!("/posts/{post}/comments"), json!({"body": "v1", "likes": 1}));
        if takes(2) {
            let reply =
                self.create("/comments", json!({"body": "2", "postId": post, "replyTo": first}));
            self.send("PATCH", &format!("/comments/{reply}"), json!({"likes": 2}), None);
        }
        let read = self.get(&format!("/posts/{post}"));
        if takes(3) {
            let unchanged = self.send(
                "GET",
                &format!("/posts/{post}"),
                Value::Null,
                read["response_headers"]["etag"].as_str(),
            );
            assert_eq!(unchanged["status"], 304);
        }
        self.get(&format!("/comments?postId={post}&_limit=3"));
        self.get("/posts?_page=1&_limit=2");
        if takes(5) {
            self.send("DELETE", &format!("/posts/{post}"), Value::Null, None);
            self.get(&format!("/posts/{post}"));
        }
    }
}

#[test]
#[ignore = "needs json-server and newman"]
fn every_session_replays_in_another_order_and_again() {
    let (recorded, mut text) = (json_server(), String::new());
    (1..=SESSIONS).for_each(|number| User { server: &recorded, number, log: &mut text }.visit());
    drop(recorded);

    let log = Reader::default().read([Input::bytes("recording", text)]).unwrap();
    let mut sessions = log.recordings(&log.sample(usize::MAX, 0)).unwrap();
    // Backwards, no id is the recorded one.
    sessions.reverse();
    let plan = plan(&sessions);
    assert_eq!(
        plan.variables.iter().map(|variable| variable.name.as_str()).collect::<Vec<_>>(),
        ["user_id", "user_id_2"]
    );

    let (fresh, folder) = (json_server(), written(&plan));
    for _ in 0..2 {
        let run = newman(folder.path(), &fresh.url, &[]).unwrap();
        assert_eq!((run.failures(), run.passed()), (vec![], SESSIONS as usize));
    }
}
