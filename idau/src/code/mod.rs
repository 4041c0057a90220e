//! IDAU on code.
