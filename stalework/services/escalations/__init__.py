"""Opening and resolving escalations, and what people do with them."""
