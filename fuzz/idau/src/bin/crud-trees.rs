//! OpenAPI documents and AWS templates.
#![no_main]

use idau::CrudSource;
use idau::source::{OpenApi, Template};
use regkit_openapi::Document;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(document) = Document::parse(bytes) else {
        // The input is also every file that it includes, and every handler.
        let template = Template::read("template", bytes, &|_| Ok(bytes.to_vec()));
        return drop(template.and_then(|template| template.matrix()));
    };
    let matrix = OpenApi::read("api", bytes).unwrap().matrix();
    for operation in document.operations().unwrap_or_default() {
        let _ = (document.request_example(&operation), document.response_example(&operation));
        assert!(matrix.iter().all(|matrix| matrix.find_task(&operation.name()).is_some()));
    }
});
