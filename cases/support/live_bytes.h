/* Inside the case library: how many bytes the allocator has handed out and not got back. */
#pragma once

typedef double live_bytes_gauge(void);

/* The allocator's own count, once it has been seen to rise and fall with known blocks; or NULL. */
live_bytes_gauge *proven_gauge(void);
