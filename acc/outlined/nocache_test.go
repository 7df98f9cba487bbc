package outlined_test

import _ "github.com/kiln/kiln/internal/testkit/nocache"
