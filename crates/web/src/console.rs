//! The console's files. They hold no secrets, so anyone may fetch them: its calls need an operator's token.

use bytes::Bytes;
use http::{
    HeaderValue, Method, Request, Response, StatusCode,
    header::{
        ALLOW, CACHE_CONTROL, CONTENT_LENGTH, CONTENT_SECURITY_POLICY, CONTENT_TYPE, ETAG, IF_NONE_MATCH,
        REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
    },
};
use http_body_util::Full;
use tonic::body::Body;

use crate::site::text;

const FILES: &[File] = include!(concat!(env!("OUT_DIR"), "/console.rs"));
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; \
    connect-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'";

struct File {
    path: &'static str,
    /// Its ETag, with the quotes.
    tag: &'static str,
    bytes: &'static [u8],
}

pub fn answer<B>(request: &Request<B>) -> Response<Body> {
    answer_from(FILES, request)
}

/// A path is only compared with those in the list. It is never decoded, and never reaches a disk.
fn answer_from<B>(files: &[File], request: &Request<B>) -> Response<Body> {
    let path = match request.uri().path() {
        "/" => "/index.html",
        path => path,
    };
    let mut response = match (files.iter().find(|file| file.path == path), request.method()) {
        (None, _) => text(StatusCode::NOT_FOUND, "There is no such page."),
        (Some(file), &Method::GET | &Method::HEAD) => file.answer(request),
        (Some(_), _) => {
            let mut refusal = text(StatusCode::METHOD_NOT_ALLOWED, "A page can only be read.");
            refusal.headers_mut().insert(ALLOW, HeaderValue::from_static("GET, HEAD"));
            refusal
        }
    };
    for (name, value) in [
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "no-referrer"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    if request.method() == Method::HEAD { response.map(|_| Body::empty()) } else { response }
}

impl File {
    fn answer<B>(&self, request: &Request<B>) -> Response<Body> {
        let response = Response::builder().header(ETAG, self.tag).header(CACHE_CONTROL, "no-cache");
        let lists = request.headers().get_all(IF_NONE_MATCH).iter().filter_map(|list| list.to_str().ok());
        // A proxy that compresses makes the tag a weak one.
        let mut known = lists.flat_map(|list| list.split(',')).map(|tag| tag.trim().trim_start_matches("W/"));
        let response = if known.any(|tag| tag == self.tag || tag == "*") {
            response.status(StatusCode::NOT_MODIFIED).body(Body::empty())
        } else {
            let body = Body::new(Full::new(Bytes::from_static(self.bytes)));
            response
                .header(CONTENT_TYPE, self.content_type())
                .header(CONTENT_LENGTH, self.bytes.len())
                .body(body)
        };
        response.expect("the headers are constants")
    }

    fn content_type(&self) -> &'static str {
        match self.path.rsplit('.').next() {
            Some("html") => "text/html; charset=utf-8",
            Some("js" | "mjs") => "text/javascript; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("svg") => "image/svg+xml",
            Some("png") => "image/png",
            Some("json") => "application/json",
            _ => "application/octet-stream",
        }
    }
}

#[cfg(test)]
mod tests {
    use http_body_util::BodyExt;

    use super::*;

    const SITE: &[File] = &[
        File { path: "/index.html", tag: "\"1\"", bytes: b"page" },
        File { path: "/map/draw.js", tag: "\"2\"", bytes: b"code" },
    ];

    #[tokio::test]
    async fn only_listed_files_are_served_and_only_for_reading() {
        for (method, path, known, status, kind, body) in [
            ("GET", "/?map=demo", "\"2\"", 200, "text/html", "page"),
            ("GET", "/map/draw.js", "", 200, "text/javascript", "code"),
            ("HEAD", "/index.html", "", 200, "text/html", ""),
            ("GET", "/", "\"0\", W/\"1\"", 304, "", ""),
            ("POST", "/", "", 405, "text/plain", "A page can only be read.\n"),
            ("GET", "/map/../index.html", "", 404, "text/plain", "There is no such page.\n"),
            ("HEAD", "/map", "", 404, "text/plain", ""),
        ] {
            let request = Request::builder().method(method).uri(path).header(IF_NONE_MATCH, known);
            let (head, sent) = answer_from(SITE, &request.body(()).unwrap()).into_parts();
            let sent_kind = head.headers.get(CONTENT_TYPE).map_or("", |kind| kind.to_str().unwrap());
            assert_eq!(
                (head.status.as_u16(), sent_kind.split(';').next()),
                (status, Some(kind)),
                "{method} {path}"
            );
            assert_eq!(sent.collect().await.unwrap().to_bytes(), body, "{method} {path}");
            assert_eq!(head.headers[CONTENT_SECURITY_POLICY], POLICY);
        }
    }
}
