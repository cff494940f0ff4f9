//! The head of an HTTP response, which `curl -i` writes before the body.

/// The status line and headers of one response.
pub(super) struct HttpHead<'a> {
    pub status_line: &'a [u8],
    pub is_failure: bool,
    /// The length with the blank line that ends it.
    pub length: usize,
}

/// Parses the head that `bytes` start with.
#[inline]
pub(super) fn parse_head(bytes: &[u8]) -> Option<HttpHead<'_>> {
    if !bytes.starts_with(b"HTTP/") {
        return None;
    }
    let mut lines = bytes.split_inclusive(|byte| *byte == b'\n');
    let status_line = lines.next()?;
    let status = status_line.trim_ascii().split(|byte| *byte == b' ').nth(1)?;
    let status: u16 = std::str::from_utf8(status).ok()?.parse().ok()?;
    let mut length = status_line.len();
    for line in lines {
        let name = line.split(|byte| *byte == b':').next().unwrap_or_default();
        let is_blank = line.trim_ascii().is_empty();
        // A head without its blank line must not swallow the body.
        if !is_blank
            && (name == b"data"
                || !name.iter().all(|it| it.is_ascii_alphanumeric() || b"-_".contains(it)))
        {
            break;
        }
        length += line.len();
        if is_blank {
            break;
        }
    }
    Some(HttpHead { status_line: status_line.trim_ascii(), is_failure: status >= 400, length })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn head_ends_before_the_body() {
        for (head, is_failure) in [
            ("HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n", false),
            ("HTTP/2 429\nretry-after: 1\n", true),
        ] {
            let text = format!("{head}data: {{}}\n\n");
            let parsed = parse_head(text.as_bytes()).unwrap();
            assert_eq!((parsed.length, parsed.is_failure), (head.len(), is_failure));
        }
        assert!(parse_head(b"HTTP/2 is a protocol.").is_none());
    }
}
