module github.com/kiln/kiln/examples/nearest

go 1.26.0

require (
	github.com/kiln/kiln v0.0.0
	github.com/viterin/vek v0.4.3
)

require (
	github.com/KimMachineGun/automemlimit v1.0.2 // indirect
	github.com/chewxy/math32 v1.10.1 // indirect
	github.com/pbnjay/memory v0.0.0-20210728143218-7b4eea64cf58 // indirect
	github.com/rogpeppe/go-internal v1.16.0 // indirect
	github.com/viterin/partial v1.1.0 // indirect
	github.com/x448/float16 v0.8.4 // indirect
	golang.org/x/exp v0.0.0-20230817173708-d852ddb80c63 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/text v0.45.0 // indirect
	golang.org/x/tools v0.53.0 // indirect
)

replace github.com/kiln/kiln => ../..
