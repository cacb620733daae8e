//! An instance and a device that have only what reflection names.

use std::{
    collections::BTreeMap,
    ffi::{CString, c_void},
    ptr,
    sync::Mutex,
};

use anyhow::{Context, Result};
use ash::{ext::debug_utils, vk};
use spvc_proto::v1::VulkanSetup;

use crate::registry::Registry;

static MESSAGES: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub(crate) struct Device {
    pub(crate) raw: ash::Device,
    _instance: Instance,
}

struct Instance {
    raw: ash::Instance,
    debug: debug_utils::Instance,
    messenger: vk::DebugUtilsMessengerEXT,
}

/// Any of Vulkan's structs of features.
#[repr(C)]
struct Features {
    kind: i32,
    next: *const c_void,
    switches: [vk::Bool32; 64],
}

/// What the layers have said since the last call.
pub(crate) fn take_messages() -> Vec<String> {
    std::mem::take(&mut MESSAGES.lock().unwrap())
}

impl Device {
    pub(crate) fn open(
        library: &ash::Entry,
        setup: &VulkanSetup,
        registry: &Registry,
    ) -> Result<Self> {
        let instance = Instance::open(library, setup)?;
        let mut structs = BTreeMap::new();
        for feature in &setup.features {
            let name = setup
                .feature_structs
                .get(feature)
                .context("a feature has no struct")?;
            let (kind, members) = registry.structure(name)?;
            let position = members.iter().position(|it| it == feature);
            let features = structs.entry(kind).or_insert(Features {
                kind: kind.unwrap_or(0),
                next: ptr::null(),
                switches: [vk::FALSE; 64],
            });
            features.switches[position.with_context(|| format!("{name} has no {feature}"))?] =
                vk::TRUE;
        }
        let extensions = Names::of(setup.extensions.iter().map(String::as_str))?;
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let mut creation = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions.pointers);
        for (kind, features) in &mut structs {
            match kind {
                // `VkPhysicalDeviceFeatures` is nothing but its switches.
                None => creation.p_enabled_features = features.switches.as_ptr().cast(),
                Some(_) => {
                    features.next = creation.p_next;
                    creation.p_next = ptr::from_ref(features).cast();
                }
            }
        }
        // SAFETY: each structure is laid out as Vulkan's is, and outlives the call that reads it.
        let raw = unsafe {
            let physical = *instance
                .raw
                .enumerate_physical_devices()?
                .first()
                .context("there is no device")?;
            instance.raw.create_device(physical, &creation, None)?
        };
        Ok(Self {
            raw,
            _instance: instance,
        })
    }
}

impl Instance {
    fn open(library: &ash::Entry, setup: &VulkanSetup) -> Result<Self> {
        use vk::{
            DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind,
        };
        let minor = setup
            .api_version
            .strip_prefix("1.")
            .context("no version")?
            .parse()?;
        let application =
            vk::ApplicationInfo::default().api_version(vk::make_api_version(0, 1, minor, 0));
        let extensions = setup.instance_extensions.iter().map(String::as_str);
        let extensions = Names::of(extensions.chain(["VK_EXT_debug_utils"]))?;
        let layers = [c"VK_LAYER_KHRONOS_validation".as_ptr()];
        let creation = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_layer_names(&layers)
            .enabled_extension_names(&extensions.pointers);
        let listener = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::ERROR | Severity::WARNING)
            .message_type(Kind::VALIDATION | Kind::PERFORMANCE)
            .pfn_user_callback(Some(keep_message));
        // SAFETY: each structure outlives the call that reads it.
        unsafe {
            let raw = library
                .create_instance(&creation, None)
                .context("cannot make an instance with the layers")?;
            let debug = debug_utils::Instance::new(library, &raw);
            let messenger = debug.create_debug_utils_messenger(&listener, None)?;
            Ok(Self {
                raw,
                debug,
                messenger,
            })
        }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: nothing was submitted, and its objects have been destroyed.
        unsafe { self.raw.destroy_device(None) }
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: its device has been destroyed.
        unsafe {
            self.debug
                .destroy_debug_utils_messenger(self.messenger, None);
            self.raw.destroy_instance(None);
        }
    }
}

struct Names {
    pointers: Vec<*const std::ffi::c_char>,
    _texts: Vec<CString>,
}

impl Names {
    fn of<'a>(names: impl Iterator<Item = &'a str>) -> Result<Self> {
        let texts = names.map(CString::new).collect::<Result<Vec<_>, _>>()?;
        Ok(Self {
            pointers: texts.iter().map(|it| it.as_ptr()).collect(),
            _texts: texts,
        })
    }
}

unsafe extern "system" fn keep_message(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    _: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer gives data that lasts for the call.
    let (name, text) = unsafe {
        (
            (*data).message_id_name_as_c_str(),
            (*data).message_as_c_str(),
        )
    };
    let [name, text] = [name, text].map(|it| it.unwrap_or_default().to_string_lossy());
    MESSAGES.lock().unwrap().push(format!("{name}: {text}"));
    vk::FALSE
}
