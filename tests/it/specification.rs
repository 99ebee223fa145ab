//! The specification, the review rules and the reading order.
