package guide

import _ "github.com/kiln/kiln/internal/testkit/nocache"
