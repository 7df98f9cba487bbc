// Multiplies by the matrix of Poisson's equation on a grid in each sparse format, and solves with it.
#include <map>
#include <vector>

#include <viennacl/compressed_matrix.hpp>
#include <viennacl/coordinate_matrix.hpp>
#include <viennacl/ell_matrix.hpp>
#include <viennacl/hyb_matrix.hpp>
#include <viennacl/linalg/bicgstab.hpp>
#include <viennacl/linalg/cg.hpp>
#include <viennacl/linalg/gmres.hpp>
#include <viennacl/linalg/prod.hpp>
#include <viennacl/sliced_ell_matrix.hpp>

using namespace viennacl;
using Rows = std::vector<std::map<unsigned, double>>;

template <class Matrix> void multiply(const Rows &rows, const vector<double> &x) {
	Matrix a;
	copy(rows, a);
	vector<double> product = linalg::prod(a, x);
	linalg::solve(a, x, linalg::cg_tag(1e-8, 2));
}

int main() {
	const unsigned side = 512, n = side * side;
	Rows rows(n);
	std::vector<double> load(n);
	for (unsigned i = 0; i < n; i++) {
		for (unsigned j : {i - side, i - 1, i + 1, i + side})
			if (j < n) rows[i][j] = -1;
		rows[i][i] = 4;
		load[i] = 1 + i % 17;
	}
	vector<double> x(n);
	copy(load, x);
	multiply<compressed_matrix<double>>(rows, x);
	multiply<coordinate_matrix<double>>(rows, x);
	multiply<ell_matrix<double>>(rows, x);
	multiply<hyb_matrix<double>>(rows, x);
	multiply<sliced_ell_matrix<double>>(rows, x);

	compressed_matrix<double> a;
	copy(rows, a);
	linalg::solve(a, x, linalg::bicgstab_tag(1e-8, 2));
	linalg::solve(a, x, linalg::gmres_tag(1e-8, 4, 4));
	backend::finish();
}
