package schema

// FactGroupResized is a call of a cloud's API that sets a node group's size,
// whoever made it: Group, To, Actor and Outcome.
const FactGroupResized FactKind = "group-resized"
