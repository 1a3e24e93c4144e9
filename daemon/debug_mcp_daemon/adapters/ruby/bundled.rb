# Loaded before rdbg under `bundle exec`. Bundler hides the gems that rdbg needs, unless the Gemfile
# names them, so they go last on the load path.
require 'bundler/setup'

%w[irb reline].each do |name|
  installed = (Gem.path | Gem.default_path).flat_map do |folder|
    Dir.glob("gems/#{name}-[0-9]*/lib", base: folder).map { |lib| File.join(folder, lib) }
  end
  $LOAD_PATH.concat(installed.max_by(1) { |lib| lib.scan(/\d+/).map(&:to_i) })
end
