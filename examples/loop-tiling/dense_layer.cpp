// The layers of a small neural network: a row of weights times the input.
#include "../support.h"

#include <algorithm>
#include <vector>

class Layer {
public:
  Layer(size_t inputs, size_t outputs)
      : m_inputs(inputs), m_weights(inputs * outputs), m_biases(outputs) {
    for (size_t at = 0; at < m_weights.size(); ++at)
      m_weights[at] = static_cast<float>(noise(at, inputs) - 127) / 2000;
  }

  std::vector<float> apply(const std::vector<float> &input) const {
    std::vector<float> output(m_biases.size());
    // Hot nest
    for (size_t unit = 0; unit < output.size(); ++unit) {
      const float *weights = &m_weights[unit * m_inputs];
      float sum = m_biases[unit];
      for (size_t k = 0; k < m_inputs; ++k)
        sum += weights[k] * input[k];
      output[unit] = std::max(sum, 0.0F);
    }
    return output;
  }

private:
  size_t m_inputs;
  std::vector<float> m_weights;
  std::vector<float> m_biases;
};

int main(int argc, char **argv) {
  const Layer network[] = {{784, 510}, {510, 250}, {250, 10}};
  uint64_t hash = 0;
  for (long image = rounds_to_run(argc, argv, 800); image > 0; --image) {
    std::vector<float> values(784);
    for (size_t pixel = 0; pixel < values.size(); ++pixel)
      values[pixel] = static_cast<float>(noise(image, pixel)) / 255;
    for (const Layer &layer : network)
      values = layer.apply(values);
    hash = checksum(hash, values.data(), values.size() * sizeof(float));
  }
  print_checksum(hash);
  return 0;
}
