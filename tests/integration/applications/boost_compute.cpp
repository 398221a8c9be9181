/* Sorts, scans and reduces with Boost.Compute, and compares each with the standard library. */
#include <boost/compute.hpp>
#include <numeric>
#include <random>

namespace compute = boost::compute;

int main()
{
    std::vector<unsigned> host(1000003), result(host.size());
    std::generate(host.begin(), host.end(), std::mt19937());
    compute::vector<unsigned> values(host), sums(host.size());

    unsigned total = 0;
    compute::reduce(values.begin(), values.end(), &total);
    compute::sort(values.begin(), values.end());
    compute::inclusive_scan(values.begin(), values.end(), sums.begin());
    compute::copy(sums.begin(), sums.end(), result.begin());

    std::sort(host.begin(), host.end());
    std::partial_sum(host.begin(), host.end(), host.begin());
    return result != host || total != host.back();
}
