//! A suite's tests as cases of `cargo test`, against a service in this process.

use std::process::ExitCode;

use regkit_suite::{Runner, Suite, http};

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let suite = Suite::read("tests/orders")?;
    let runner = Runner::new(&suite, "http://shop.test")?;
    Ok(regkit_suite::harness(suite, runner, || {
        let mut order = Vec::new();
        Ok(move |request: http::Request<Vec<u8>>| {
            let status = if request.method() == "POST" { 201 } else { 200 };
            order.extend(request.body());
            Ok(http::Response::builder()
                .status(status)
                .header("Location", "/orders/7")
                .body(order.clone())?)
        })
    }))
}
